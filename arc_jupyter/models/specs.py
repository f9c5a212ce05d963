"""What `PROVIDER:MODEL` names: its address and key, its maker, and whether it is on this machine."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from arc_jupyter.errors import BadInput
from arc_jupyter.privacy.keys import user_environment
from arc_jupyter.settings import Settings

_NAMES = {
    "anthropic": "claude|opus|sonnet|haiku",
    "openai": r"gpt(?!-?(?:j|neox?|4all)\b)|chatgpt|codex|^o[1-9]",
    "google": "gemini|gemma|codegemma",
    "deepseek": "deepseek",
    "alibaba": "qwen|qwq",
    "meta": "llama|codellama",
    "mistral": "mistral|mixtral|codestral|ministral|magistral|devstral|pixtral",
    "xai": "grok",
    "moonshot": "kimi",
    "zhipu": "glm|chatglm",
    "minimax": "minimax",
    "microsoft": "phi",
    "cohere": "command-[ar]",
}
_FAMILY = re.compile("|".join(f"(?P<{maker}>(?<![a-z])(?:{names})(?![a-z]))" for maker, names in _NAMES.items()))


@dataclass(frozen=True)
class ModelService:
    default_url: str
    needs_key: bool = True
    shows_schema: bool = True
    """False where a schema only steers sampling, or may be dropped, so that the model never reads it."""
    unknown_keywords: tuple[str, ...] = ()
    """Of JSON Schema: those that OpenAI's strict mode has and this service lacks."""
    key_variable: str = ""
    url_variable: str = ""
    """These two only where the SDK's names are not PROVIDER_API_KEY and PROVIDER_BASE_URL."""


SERVICES = {
    "anthropic": ModelService("https://api.anthropic.com"),
    "openai": ModelService("https://api.openai.com/v1"),
    "gemini": ModelService(
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        unknown_keywords=("pattern", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    ),
    "deepseek": ModelService("https://api.deepseek.com"),
    "openrouter": ModelService("https://openrouter.ai/api/v1", shows_schema=False),
    "ollama": ModelService("http://localhost:11434/v1", needs_key=False, shows_schema=False),
    "vllm": ModelService("http://localhost:8000/v1", needs_key=False, shows_schema=False),
    "llamacpp": ModelService("http://localhost:8080/v1", needs_key=False, shows_schema=False),
    # These two addresses only show the form: Azure has one for each resource, and Bedrock one for each region.
    "azure": ModelService(
        "https://RESOURCE.openai.azure.com", key_variable="AZURE_OPENAI_API_KEY", url_variable="AZURE_OPENAI_ENDPOINT"
    ),
    "bedrock": ModelService(
        "https://bedrock-runtime.REGION.amazonaws.com",
        needs_key=False,
        key_variable="AWS_BEARER_TOKEN_BEDROCK",
        url_variable="ANTHROPIC_BEDROCK_BASE_URL",
    ),
}
NO_KEY = "none"
"""The SDKs insist on some key."""
PROGRAMS = ("claude-cli", "codex-cli", "mcp")
KEY_VARIABLES = (*(f"{name.upper()}_API_KEY" for name in SERVICES), "ANTHROPIC_AUTH_TOKEN")

WAYS_TO_SET_A_MODEL = (
    "Set ARC_EXECUTOR, or the executor setting, to one of:\n"
    "  anthropic:MODEL or openai:MODEL, with ANTHROPIC_API_KEY or OPENAI_API_KEY\n"
    "  gemini:MODEL, deepseek:MODEL or openrouter:MODEL, with GEMINI_API_KEY and so on\n"
    "  azure:DEPLOYMENT, with AZURE_OPENAI_ENDPOINT and AZURE_OPENAI_API_KEY, or bedrock:MODEL, with AWS_REGION\n"
    "  ollama:MODEL, vllm:MODEL or llamacpp:MODEL for a local server, or openai:MODEL with OPENAI_BASE_URL\n"
    "  claude-cli:MODEL or codex-cli:MODEL for a signed-in command-line tool, or mcp:COMMAND\n"
    "ARC_REVIEWER takes the same. `arc demo` needs no model."
)


@dataclass(frozen=True)
class Spec:
    provider: str
    model: str

    def __str__(self) -> str:
        # The arguments of an MCP command may hold a secret.
        return f"mcp:{self.model.split()[0]}" if self.provider == "mcp" else f"{self.provider}:{self.model}"


@dataclass(frozen=True)
class Endpoint:
    spec: Spec
    url: str
    key: str = field(repr=False)
    environment: Mapping[str, str] = field(repr=False)

    @property
    def service(self) -> ModelService:
        return SERVICES[self.spec.provider]

    @property
    def is_default(self) -> bool:
        return self.url.rstrip("/") == self.service.default_url.rstrip("/")


def parse_spec(text: str) -> Spec:
    provider, _, model = (part.strip() for part in text.partition(":"))
    if provider.lower() not in (*SERVICES, *PROGRAMS) or not model:
        raise BadInput(f"{text!r} does not name a model as PROVIDER:MODEL.", WAYS_TO_SET_A_MODEL)
    return Spec(provider.lower(), model)


def key_variable(spec: Spec) -> str:
    return SERVICES[spec.provider].key_variable or f"{spec.provider.upper()}_API_KEY"


def url_variable(spec: Spec) -> str:
    return SERVICES[spec.provider].url_variable or f"{spec.provider.upper()}_BASE_URL"


def url_of(spec: Spec, environment: Mapping[str, str]) -> str:
    url = environment.get(url_variable(spec), "").strip() or SERVICES[spec.provider].default_url
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise BadInput(
            f"{url_variable(spec)} is not an HTTP address.", f"Write it like {SERVICES[spec.provider].default_url}"
        )
    return url


def find_endpoint(spec: Spec, environment: Mapping[str, str]) -> Endpoint:
    """Only the provider's own variables are read, so that no key goes to another provider."""
    variable = key_variable(spec)
    key = environment.get(variable, "").strip()
    if spec.provider == "anthropic":
        key = key or environment.get("ANTHROPIC_AUTH_TOKEN", "").strip()
    if spec.provider == "azure":
        key = key or environment.get("AZURE_OPENAI_AD_TOKEN", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{variable} holds characters that no key has.", "Copy the key again.")
    endpoint = Endpoint(spec, url_of(spec, environment), key or NO_KEY, environment)
    if spec.provider == "azure" and (endpoint.is_default or not key):
        raise BadInput(
            f"{spec} needs {url_variable(spec)} and {variable}.",
            "Set both as the Azure portal shows them. AZURE_OPENAI_AD_TOKEN can take the place of the key.",
        )
    if spec.provider == "openai" and "/openai/deployments/" in endpoint.url and "api-version=" in endpoint.url:
        raise BadInput(
            "OPENAI_BASE_URL is the address of an Azure deployment.",
            "Name the model as azure:DEPLOYMENT, and set AZURE_OPENAI_ENDPOINT and AZURE_OPENAI_API_KEY.",
        )
    if not key and endpoint.service.needs_key and endpoint.is_default:
        raise BadInput(
            f"{spec} needs a key, and {variable} is not set.",
            f"Set {variable} in the environment, or {url_variable(spec)} for a server that needs no key.",
        )
    return endpoint


def custom_headers(variable: str) -> list[str]:
    """The names of the headers that an SDK adds from this variable, whichever provider it is calling."""
    return [line.partition(":")[0].strip() for line in os.environ.get(variable, "").splitlines() if ":" in line]


def program_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """For a program that has its own sign-in: a key would override that, and an address would redirect it."""
    withheld = {*KEY_VARIABLES, "CODEX_API_KEY", *(f"{name.upper()}_BASE_URL" for name in SERVICES)}
    return {name: value for name, value in environment.items() if name not in withheld}


def family(model_id: str) -> str | None:
    """The maker of the model that an endpoint named, or None if the name does not tell.

    Whoever hosts it is ignored. The first name wins, so `deepseek-r1-distill-llama` is DeepSeek's.
    """
    found = _FAMILY.search(model_id.lower().rpartition("/")[2])
    return found.lastgroup if found else None


def is_remote(spec: str) -> bool:
    """True unless the model is known to be served at a loopback address."""
    try:
        parsed = parse_spec(spec)
        if parsed.provider in PROGRAMS or parsed.model.endswith((":cloud", "-cloud")):  # Ollama forwards the latter
            return True
        host = urlsplit(url_of(parsed, user_environment())).hostname or ""
        return host != "localhost" and not ip_address(host).is_loopback
    except (BadInput, ValueError):
        return True


def reviewer_may_read_own_code(settings: Settings) -> bool:
    return settings.share_code or not is_remote(settings.reviewer or settings.executor)


def is_cross_family(reviewers: Collection[str], executors: Collection[str]) -> bool:
    """A model of unknown family might be of any."""
    reviewing, executing = set(map(family, reviewers)), set(map(family, executors))
    return bool(reviewing) and None not in reviewing | executing and not reviewing & executing
