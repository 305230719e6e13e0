"""The Agent-Reflex method, from sampled runs to a training corpus. Read it in this order.

1. `sampling/`: a pool of models runs each task, with and without tool faults.
2. `pairing/`: each failure is paired with a success on the same task under the same faults, and
   the failure's first wrong turn, t*, is found.
3. `mining/`: an analyzer compares the two runs of each pair, and writes recovery skills.
4. `validation/`: failures are replayed with and without a skill, to see whether it helps.
5. `synthesis/sr_self_reflection.py` (SR): the policy goes on from t*, with the skill in view.
6. `synthesis/kr_skill_recovery.py` (KR): the policy does the whole task, with the skill in view.
7. `synthesis/ur_user_correction.py` (UR): the policy goes on after a user has corrected it.
8. `corpus/`: rows that leak a skill, repeat an evaluation task or duplicate a row are dropped.

`skills/` holds what these steps share: how a skill is worded, stored and shown to a model.
Training on the corpus (ReSFT, then ORPO) is in the `training` package.
"""
