"""How hosted services turn a request away."""

from tests.support.model_server import Refusal

GRAMMAR_TOO_LARGE = Refusal(400, "The compiled grammar is too large, which would cause performance issues.")


def gemini_limit(delay, quota="GenerateRequestsPerMinutePerProjectPerModel-FreeTier"):
    """The delay is in the body alone, which is a list at the address that speaks Chat Completions."""
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Refusal(429, body=[{"error": error}])
