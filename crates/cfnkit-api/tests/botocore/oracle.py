"""Prints calls that botocore makes from generated parameters, and how it reads generated replies.

Arguments: a seed, the operations to take from each service (0 for all), and the services. Each line of
output is one case, in JSON. A hook answers every request, so nothing is sent.
"""

import base64
import copy
import gc
import io
import json
import random
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import botocore.session
from botocore import handlers, xform_name
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.response import StreamingBody
from botocore.serialize import create_serializer

REGIONS = [
    "us-east-1",
    "eu-west-1",
    "cn-north-1",
    "us-gov-west-1",
    "us-iso-east-1",
    "eusc-de-east-1",
    "ap-new-9",
]
# The README lists each of these as a deliberate difference.
DROPPED_HANDLERS = """add_expect_header add_retry_headers base64_encode_user_data change_get_to_post
    decode_console_output handle_expires_header inject_presigned_url_ec2 json_decode_template_body
    inject_api_version_header_if_needed set_list_objects_encoding_type_url""".split()  # noqa: SIM905
# The README says why each of these parameters is refused or treated differently.
OMITTED = {
    "docdb": ["SourceRegion"],
    "events": ["EndpointId"],
    "neptune": ["SourceRegion"],
    "rds": ["SourceRegion"],
    "s3": ["ChecksumMode", "ContentLength"],
    "sesv2": ["EndpointId"],
}
UNSUPPORTED = {
    "glacier": ["UploadArchive", "UploadMultipartPart"],
    "machinelearning": ["Predict"],
    "s3": ["CreateSession", "WriteGetObjectResponse"],
}
# Where the rules give these services a regional host, botocore's older table still signs for the global one.
GLOBAL = ["billingconductor", "chime", "organizations", "savingsplans", "shield", "waf"]
rng = random.Random()


class Body(io.BytesIO):
    def stream(self) -> Iterator[bytes]:
        yield self.read()


def text(shape: Any, is_ascii: bool) -> str:
    if shape.enum:
        return str(rng.choice(shape.enum))
    if shape.name == "policyDocumentType":
        return '{"Version":"a b"}'
    if not shape.metadata.get("min") and shape.serialization.get("location") != "uri" and rng.random() < 0.05:
        return ""
    letters = "aZ07 /+&=%<>'\"?#:,{}~-" + ("" if is_ascii else "é€😀\\\t")
    return "a" + "".join(rng.choices(letters, k=shape.metadata.get("min", 0) + rng.randrange(6))) + "z"


def nesting(member: Any, union: Any) -> tuple[bool, bool]:
    item = member.member if member.type_name == "list" else member
    return item.name == union.name, item.type_name == "structure"


def generate(shape: Any, depth: int, in_header: bool = False) -> Any:
    in_header = in_header or shape.serialization.get("location") in ("header", "headers")
    least = shape.metadata.get("min", 0)
    size = range(max(int(least), rng.randrange(3) if depth < 5 else 0))
    match shape.type_name:
        case "structure" if shape.is_document_type:
            return {"any": ["thing", {"at": "all"}]}
        case "structure" if shape.is_tagged_union and shape.members:
            # A union may contain itself, so a deep one takes a member that ends the nesting soonest.
            names = rng.sample(list(shape.members), len(shape.members))
            name = min(names, key=lambda name: nesting(shape.members[name], shape)) if depth > 6 else names[0]
            return {name: generate(shape.members[name], depth + 1)}
        case "structure":
            return {
                name: generate(member, depth + 1)
                for name, member in shape.members.items()
                if name in shape.required_members
                or member.metadata.get("idempotencyToken")
                or rng.random() < 0.9 - 0.15 * depth
                if member.serialization.get("location") != "statusCode"
                # S3's old notifications have two members with one XML name, which botocore cannot read.
                if not (name == "Events" and "Event" in shape.members)
            }
        case "list":
            return [generate(shape.member, depth + 1, in_header) for _ in size]
        case "map":
            keys = [f"k{n}" if in_header else text(shape.key, False) for n in size]
            return {key: generate(shape.value, depth + 1, in_header) for key in keys}
        case "string" if in_header and shape.serialization.get("jsonvalue"):
            return {"some": "json"}
        case "string":
            return text(shape, in_header)
        case "integer" | "long":
            return least + rng.randrange(1000)
        case "float" | "double":
            return int(least) + rng.randrange(1, 1000) + 0.25
        case "boolean":
            return rng.random() < 0.5
        case "timestamp":
            fraction = 0 if in_header else rng.choice([0, 0.125])
            return datetime.fromtimestamp(rng.randrange(2**31) + fraction, UTC)
    return rng.choice([b"some text", b"\xff\x00bytes"])


def parameters_for(service: str, operation: Any) -> dict[str, Any]:
    shape = operation.input_shape
    parameters: dict[str, Any] = generate(shape, 0) if shape else {}
    for name in OMITTED.get(service, []):
        parameters.pop(name, None)
    # With its MD5, botocore leaves a key as it is.
    parameters |= {f"{name}MD5": "md5" for name in parameters if name.endswith("SSECustomerKey")}
    for name in parameters:
        member = shape.members[name]
        if member.serialization.get("hostLabel") or name in ("AccountId", "OutpostId"):
            parameters[name] = "123456789012" if member.type_name == "string" else parameters[name]
        elif name == "Bucket" and service in ("s3", "s3control"):
            parameters[name] = rng.choice(["plain-bucket", "dotted.bucket", "Old_Bucket"])
        elif "contextParam" in member.metadata and name.upper().endswith(("ARN", "TABLENAME")):
            kind = "table" if service == "dynamodb" else "channel" if name == "ChannelARN" else "stream"
            parameters[name] = f"arn:aws:{service}:eu-west-1:123456789012:{kind}/name"
    if algorithm := operation.http_checksum.get("requestAlgorithmMember"):
        # botocore computes only these by itself, and puts a streamed body's checksum in a trailer.
        parameters[algorithm] = rng.choice(["CRC32", "SHA1", "SHA256"])
        if operation.has_streaming_input or rng.random() < 0.5:
            del parameters[algorithm]
    return parameters


def reply_for(operation: Any, protocol: str) -> tuple[int, dict[str, str], bytes]:
    """Writes a reply with botocore's writer of requests, as the protocols treat the two alike."""
    shape = operation.output_shape
    is_json = "json" in protocol
    if shape is None:
        return 200, {}, b"" if is_json else b"<Reply/>"
    wrapper = None if is_json else shape.serialization.get("resultWrapper")
    for root in [shape, *filter(None, [shape.members.get(shape.serialization.get("payload"))])]:
        if not is_json:
            root.serialization.setdefault("name", wrapper or "Reply")
    mirror = copy.copy(operation)
    mirror.input_shape, mirror.http, mirror.endpoint = shape, {"requestUri": "/"}, None
    writer = create_serializer(protocol if is_json else "rest-xml", include_validation=False)
    written = writer.serialize_to_request(generate(shape, 0), mirror)
    body = written["body"]
    if operation.has_streaming_output and "Content-Length" in written["headers"]:
        written["headers"]["Content-Length"] = str(len(body))
    if protocol in ("query", "ec2") or operation.name == "GetBucketLocation":
        body = body or f"<{wrapper or 'Reply'}/>".encode()
    if operation.name == "GetBucketLocation":
        body = b"<LocationConstraint>eu-west-1</LocationConstraint>"
    return 200, written["headers"], b"<Reply>" + body + b"</Reply>" if wrapper else body


def error_for(operation: Any, protocol: str) -> tuple[int, dict[str, str], bytes]:
    code = rng.choice([shape.error_code for shape in operation.error_shapes] or ["Unmodelled"])
    status = rng.choice([403, 404, 409, 500])
    # botocore parses the body of GetBucketLocation even in an error, and crashes if there is none.
    if rng.random() < 0.1 and operation.name != "GetBucketLocation":
        return 503, {}, b""
    if "json" in protocol:
        fields = {rng.choice(["message", "Message"]): "a <reason>"}
        headers = rng.choice([{}, {"x-amzn-query-error": "Old.Code;Sender"}]) if protocol == "json" else {}
        key = "__type" if protocol == "json" else rng.choice(["__type", "code", "x-amzn-ErrorType"])
        (headers if key.startswith("x-") else fields)[key] = rng.choice([code, f"aws.ns#{code}:http://x/"])
        return status, headers, json.dumps(fields).encode()
    error = f"<Error><Code>{code}</Code><Message>a &lt;reason&gt;</Message></Error>"
    if operation.service_model.service_name == "s3":
        is_raw = operation.output_shape is None or "payload" in operation.output_shape.serialization
        return status if is_raw else rng.choice([200, status]), {}, error.encode()
    form = (
        "<Response><Errors>{}</Errors></Response>"
        if protocol == "ec2"
        else "<ErrorResponse>{}</ErrorResponse>"
    )
    return status, {}, form.format(error).encode()


def plain(value: Any, as_text: bool = False) -> Any:
    """A value as the crate has it in JSON. With `as_text`, as CloudFormation would send it."""
    match value:
        case dict():
            return {key: plain(item, as_text) for key, item in value.items()}
        case list():
            return [plain(item, as_text) for item in value]
        case datetime():
            return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        case StreamingBody():
            return plain(value.read())
        case bytes():
            return value.decode() if b"\xff" not in value else {"$base64": base64.b64encode(value).decode()}
        case bool() | int() | float() if as_text:
            return json.dumps(value)
    return value


def accepts(acceptor: Any, found: Any, operation: Any) -> bool:
    """botocore's answer, but for the README's differences in waiters."""
    if found["ResponseMetadata"]["HTTPStatusCode"] == 200:
        found = {name: value for name, value in found.items() if name != "Error"}
    error = found.get("Error", {}) if acceptor.matcher == "error" else {}
    names = [shape.name for shape in operation.error_shapes if shape.error_code == error.get("Code")]
    try:
        return acceptor.matcher_func(found) or acceptor.expected in [*names, error.get("QueryErrorCode")]
    except ValueError:  # The expression failed on a missing member.
        return False


def run(client: Any, operation: Any, is_error: bool, waiters: dict[str, Any]) -> dict[str, Any]:
    service = client.meta.service_model
    parameters = parameters_for(service.service_name, operation)
    status, headers, body = (error_for if is_error else reply_for)(operation, service.resolved_protocol)
    case = {
        "parameters": plain(parameters, as_text=rng.random() < 0.5),
        "response": {"status": status, "headers": headers, "body": body.hex()},
    }

    def answer(request: Any, **_: Any) -> AWSResponse:
        sent = request.body.read() if hasattr(request.body, "read") else request.body or b""
        case["request"] = {
            "method": request.method,
            "url": request.url,
            "headers": {name.lower(): plain(value) for name, value in request.headers.items()},
            "body": (sent.encode() if isinstance(sent, str) else sent).hex(),
        }
        if sent and request.method == "GET":
            # urllib3 adds this later, as it sends the body.
            case["request"]["headers"]["content-length"] = str(len(sent))
        reply_headers: Any = headers
        return AWSResponse(request.url, status, reply_headers, Body(body))

    client.meta.events.register("before-send", answer)
    try:
        found = client._make_api_call(operation.name, parameters)
        case["reply"] = plain({name: value for name, value in found.items() if name != "ResponseMetadata"})
        if client.can_paginate(method := xform_name(operation.name)):
            tokens = client.get_paginator(method).paginate()._get_next_token(found)
            case["tokens"] = plain({name: token for name, token in tokens.items() if token})
    except ClientError as error:
        found = error.response
        case["error"] = [
            found["Error"]["Code"],
            found["Error"]["Message"],
            found["ResponseMetadata"]["HTTPStatusCode"],
        ]
    except BotoCoreError as error:
        return case | {"refusal": str(error)}
    finally:
        client.meta.events.unregister("before-send", answer)
    otherwise = "error" if is_error else "retry"
    case["verdicts"] = {
        name: next((it.state for it in waiter.acceptors if accepts(it, found, operation)), otherwise)
        for name, waiter in waiters.items()
        if waiter.operation == operation.name
    }
    return case


def cases(service: str, count: int) -> Iterator[dict[str, Any]]:
    model = session.get_service_model(service)
    names = model.operation_names
    waiters = {}
    if service in WITH_WAITERS:
        known = session.get_waiter_model(service)
        waiters = {f"{service}:{name}": known.get_waiter(name) for name in known.waiter_names}

    def client(destination: dict[str, Any]) -> Any:
        options: Any = {
            "auth_scheme_preference": "sigv4",
            "inject_host_prefix": not destination["url"],
            "retries": {"total_max_attempts": 1},
            "request_checksum_calculation": "when_required",
            "response_checksum_validation": "when_required",
            "disable_request_compression": True,
            "use_fips_endpoint": destination["fips"],
            "use_dualstack_endpoint": destination["dualStack"],
            "s3": {"us_east_1_regional_endpoint": "regional", "payload_signing_enabled": True},
        }
        region, is_variant = destination["region"], destination["fips"] or destination["dualStack"]
        no_table = patch(
            "botocore.client.ClientEndpointBridge._pick_region_values", lambda *_: (region, region)
        )
        with no_table if service == "health" or (is_variant and service in GLOBAL) else nullcontext():
            return session.create_client(
                service, region, endpoint_url=destination["url"], config=Config(**options)
            )

    usual = {"region": "eu-west-1", "fips": False, "dualStack": False, "url": None}
    others = [{"region": rng.choice(REGIONS), "fips": rng.random() < 0.4, "dualStack": rng.random() < 0.4}]
    if not count:
        others = [
            {"region": region, "fips": fips, "dualStack": dual_stack}
            for region in REGIONS
            for fips in (False, True)
            for dual_stack in (False, True)
        ]
    # Each of the five protocols' largest users gets more operations than the rest.
    count *= 20 if service in ("cloudfront", "dynamodb", "ec2", "iam", "lambda", "route53", "s3") else 1
    chosen = rng.sample(names, min(count or len(names), len(names)))
    chosen += sorted({waiter.operation for waiter in waiters.values()} - set(chosen))
    if all(is_unsupported(model.operation_model(name)) for name in chosen):
        chosen = names
    plans = [(usual, [(name, is_error) for name in chosen for is_error in (False, True)])]
    # The rules of these two can leave an override's host, and this crate never does.
    if service not in ("s3control", "signin") and (not count or rng.random() < 0.2):
        others.append({"url": "http://127.0.0.1:9/base"})
    plans += [(usual | other, [(rng.choice(names), False)]) for other in others]
    for destination, calls in plans:
        made = client(destination)
        for name, is_error in calls:
            operation = model.operation_model(name)
            head = {"call": f"{service}:{name}", "destination": destination}
            yield head | (
                {"unsupported": True}
                if is_unsupported(operation)
                else run(made, operation, is_error, waiters)
            )


def is_unsupported(operation: Any) -> bool:
    service = operation.service_model
    return bool(
        service.resolved_protocol == "smithy-rpc-v2-cbor"
        or service.signature_version in ("bearer", "v2")
        or operation.has_event_stream_input
        or operation.has_event_stream_output
        or (operation.endpoint_discovery or {}).get("required")
        or service.service_name == "cloudfront-keyvaluestore"
        or operation.name in UNSUPPORTED.get(service.service_name, [])
    )


handlers.BUILTIN_HANDLERS[:] = [
    spec
    for spec in handlers.BUILTIN_HANDLERS
    if getattr(spec[1], "__name__", "") not in DROPPED_HANDLERS and not spec[0].startswith("docs.")
]
# The same JSON, byte for byte, and the same clock give the same signature.
compact = SimpleNamespace(dumps=partial(json.dumps, separators=(",", ":"), ensure_ascii=False))
patch("botocore.serialize.json", compact).start()
patch("botocore.auth.get_current_datetime", lambda: datetime(2027, 1, 1)).start()
patch("botocore.endpoint.Endpoint._send", side_effect=AssertionError("nothing may be sent")).start()
session: Any = botocore.session.get_session()
session.set_credentials("AKID", "secret", "token")
loader = session.get_component("data_loader")
WITH_WAITERS = loader.list_available_services("waiters-2")
# Reading models is most of the work, and the collector's default pace doubles it.
gc.set_threshold(200_000)
for name in sys.argv[3:] or loader.list_available_services("service-2"):
    rng.seed(f"{sys.argv[1]} {name}")
    for case in cases(name, int(sys.argv[2])):
        print(json.dumps(case))
    # Together, the models that the loader keeps would take a gigabyte.
    loader._cache = {key: kept for key, kept in loader._cache.items() if name not in str(key)}
