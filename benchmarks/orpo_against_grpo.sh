#!/usr/bin/env bash
# ORPO against plain GRPO, from one ReSFT checkpoint, with as many rollouts and updates each.
# Run it in a workspace. It changes params.yaml, and ends with the paired comparison.
set -euo pipefail
steps=${1:-20}

dvc exp run orpo -S orpo.steps="$steps" -S orpo.algorithm=grpo
rm -rf .reflex/grpo && cp -r data/orpo/checkpoint .reflex/grpo
dvc exp run orpo -S orpo.algorithm=orpo -S ++evaluate.also.grpo=.reflex/grpo
reflex-factory run
