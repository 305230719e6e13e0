"""Turns off what libraries would send or fetch unasked: statistics, update checks, price lists."""

import os

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    # Transformers would ask a hosted service to convert weights, and to open a pull request.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "DVC_NO_ANALYTICS": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # `datasets` would count each load on a server, even that of a local file.
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    # LiteLLM would fetch tokenizers from the hub to count a reply's tokens.
    "LITELLM_OFFLINE_MODE": "true",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
}
# With no credentials at hand, boto and google-auth would ask a cloud's metadata address for some.
NO_METADATA = {
    "bedrock": ("AWS_EC2_METADATA_DISABLED", "true"),
    "sagemaker": ("AWS_EC2_METADATA_DISABLED", "true"),
    "vertex": ("NO_GCE_CHECK", "true"),
}


def turn_off_telemetry() -> None:
    """Set the switches, for this process and those that it starts. The user's own values stay."""
    for name, value in NO_TELEMETRY.items():
        os.environ.setdefault(name, value)
