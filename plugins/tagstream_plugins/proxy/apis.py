"""What is known of OpenAI's and Anthropic's APIs. Whatever is not named here is masked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Api:
    #: Without a map, a text is masked alike in every request, and nothing can be restored.
    has_map: bool = True
    #: In a stream, a field with such a value ends the texts of its choice, block or item.
    ends: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    #: The types of event that end a stream. Without any, it may stop when its texts have ended.
    last_events: frozenset[str] = frozenset()
    #: The field in which a request names an earlier reply, whose history is kept upstream.
    resumes: str | None = None


CHAT = Api(ends={"finish_reason": re.compile(".+")})
RESPONSES = Api(
    ends={"type": re.compile(r"response\.(.+\.done|completed|incomplete)")},
    last_events=_words("response.completed response.incomplete response.failed"),
    resumes="previous_response_id",
)
MESSAGES = Api(
    ends={"type": re.compile("content_block_stop|signature_delta|message_delta|message_stop")},
    last_events=_words("message_stop"),
)
ENDPOINTS = {
    "/chat/completions": CHAT,
    "/responses": RESPONSES,
    "/responses/input_tokens": RESPONSES,
    "/messages": MESSAGES,
    "/messages/count_tokens": MESSAGES,
    "/embeddings": Api(has_map=False),
}
QUERY = _words("api-version beta limit order after after_id before_id")

#: The fields that a conversation repeats, in the order that gives its placeholders their numbers.
HISTORY = ("tools", "functions", "system", "instructions", "messages", "input")
#: These keep a history upstream, or a reply for later, where its placeholders cannot be followed.
UNFOLLOWED = _words("conversation background")
#: These spell out the model's own tokens.
TOKEN_LISTS = _words("logprobs top_logprobs")

#: Settings and names, which stay. Objects under these keys are walked.
STRUCTURE = _words(
    """model role type id name namespace status phase object index signature fingerprint
    call_id tool_call_id tool_use_id item_id caller_id approval_request_id previous_response_id
    file_id container_id vector_store_ids connector_id skill_id workspace_id user_profile_id version
    encrypted_content encrypted_index encrypted_stdout server_label server_name tool_name
    toolset_name allowed_tools allowed_callers allowed_domains blocked_domains require_approval
    tool_choice function_call response_format format output_config output_format stream_options
    cache_control prompt_cache_options prompt_cache_breakpoint prompt_cache_retention ttl
    context_management container mode effort reasoning_effort verbosity display detail media_type
    service_tier speed inference_geo include modalities truncation encoding_format dimensions
    max_tokens max_completion_tokens max_output_tokens budget_tokens max_tool_calls max_uses n seed
    temperature top_p top_k top_logprobs frequency_penalty presence_penalty start_index end_index
    start_char_index end_char_index document_index timeout_ms max_output_length"""
)
#: Prose, or objects to walk.
TEXT = _words(
    """messages input output content system instructions text refusal thinking reasoning summary
    reasoning_content reasoning_details tools functions function custom tool_calls arguments
    description prediction prompt source citations annotations mcp_servers caller action operation
    json_schema stop stop_sequences transcript code command cited_text"""
)
#: What lies directly under these is a content part, whose type must be a readable one.
PARTS = _words("input output content system summary variables")
#: An object directly under these is a tool's own, and has no structure.
TOOL_DATA = _words("input arguments metadata")
SCHEMAS = _words("parameters input_schema output_schema schema")
SCHEMAS_BY_NAME = _words("properties patternProperties $defs definitions")
SCHEMA_VALUES = _words("enum const default example examples")
SCHEMA_RULES = _words(
    """type required format pattern $ref $id $schema $anchor discriminator dependentRequired
    propertyOrdering"""
)
#: Objects of these types are walked but for these fields.
KEPT = {
    "redacted_thinking": _words("data"),
    "reasoning.encrypted": _words("data"),
    "mcp": _words("server_url authorization headers"),
    "url": _words("url authorization_token"),
}

READABLE = _words(
    """text input_text output_text refusal message reasoning summary_text reasoning_text thinking
    redacted_thinking compaction compaction_trigger additional_tools tool_reference search_result
    function_call function_call_output custom_tool_call custom_tool_call_output tool_use tool_result
    server_tool_use web_search_call web_search_result web_search_tool_result
    web_search_tool_result_error web_fetch_result web_fetch_tool_result web_fetch_tool_result_error
    file_search_call code_interpreter_call computer_call computer_call_output shell_call
    shell_call_output local_shell_call local_shell_call_output apply_patch_call
    apply_patch_call_output mcp_call mcp_list_tools mcp_approval_request mcp_approval_response
    mcp_tool_use mcp_tool_result tool_search_call tool_search_output tool_search_tool_result
    tool_search_tool_search_result code_execution_tool_result code_execution_result
    bash_code_execution_tool_result bash_code_execution_result
    text_editor_code_execution_tool_result document"""
)
#: The kinds that cannot be read, by the types of part that are of that kind.
UNREADABLE = {
    **dict.fromkeys(_words("image image_url input_image computer_screenshot"), "image"),
    **dict.fromkeys(_words("image_generation_call"), "image"),
    **dict.fromkeys(_words("audio input_audio"), "audio"),
    **dict.fromkeys(_words("file input_file container_upload document"), "file"),
}
#: Likewise by field, as some servers take these with no type.
UNREADABLE_FIELDS = {
    **dict.fromkeys(_words("image_url images"), "image"),
    **dict.fromkeys(_words("audio input_audio"), "audio"),
    **dict.fromkeys(_words("file_data file_url"), "file"),
}
#: In a part that is allowed, what holds or names the thing itself.
PAYLOAD = _words("source data url result image_url input_audio file_data file_url video_url")

#: In a stream, strings under `delta` with these keys are pieces of a longer text.
PIECES = _words(
    """delta content refusal reasoning reasoning_content arguments input transcript text summary
    thinking partial_json stdout stderr"""
)
INDEXES = _words("index output_index content_index summary_index command_index")

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error"}


def error_body(status: int, message: str, is_anthropic: bool) -> dict[str, Any]:
    kind = "api_error" if status >= 500 else _ERROR_TYPES.get(status, "invalid_request_error")
    error = {"type": kind, "message": f"tagstream proxy: {message}"}
    if is_anthropic:
        return {"type": "error", "error": error}
    return {"error": error | {"param": None, "code": None}}
