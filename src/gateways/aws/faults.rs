//! Sorts AWS's errors by what can be done about them. The SDK types few, so codes are matched as text.

use aws_runtime::retries::classifiers::{THROTTLING_ERRORS, TRANSIENT_ERRORS};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Fault, with_causes};
use unmoor_core::base::text;

use crate::gateways::tls::is_certificate_trouble;

const DENIED: [&str; 4] = [
    "UnauthorizedOperation",
    "AccessDenied",
    "AccessDeniedException",
    "UnauthorizedAccess",
];
const IN_USE: [&str; 7] = [
    "DeleteConflict",
    "VolumeInUse",
    "DependencyViolation",
    "InvalidGroup.InUse",
    "InvalidNetworkInterface.InUse",
    "ResourceInUse",
    "ResourceInUseException",
];
const BAD_CREDENTIALS: [&str; 6] = [
    "AuthFailure",
    "InvalidClientTokenId",
    "UnrecognizedClientException",
    "SignatureDoesNotMatch",
    "InvalidSignatureException",
    "IncompleteSignature",
];

pub fn means_expired(code: &str) -> bool {
    ["ExpiredToken", "ExpiredTokenException", "RequestExpired"].contains(&code)
}

pub fn classify<E>(action: Action, error: &SdkError<E, HttpResponse>) -> Error
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    let name = action.iam_name();
    match error {
        SdkError::ServiceError(answer) => {
            from_answer(action, answer.raw().status().as_u16(), error.code(), error.message())
        }
        SdkError::ConstructionFailure(_) => Error::failed(format!("{name}: {}", with_causes(error))),
        _ => {
            let message = format!("{name}: {}", with_causes(error));
            let misconfigured = matches!(error, SdkError::DispatchFailure(failure) if failure.is_user())
                || message.contains("not a valid URI");
            if is_certificate_trouble(&message) {
                Error::failed(message).hint("if a proxy inspects TLS, point AWS_CA_BUNDLE at its CA certificate")
            } else if has_no_endpoint(&message) {
                Error::failed(message).hint(
                    "turn off AWS_USE_FIPS_ENDPOINT and AWS_USE_DUALSTACK_ENDPOINT, or the profile's settings \
                     of those names; with endpoint_url, give the FIPS or dual-stack URL itself",
                )
            } else if misconfigured {
                Error::failed(message).hint("check endpoint_url, AWS_ENDPOINT_URL and the proxy variables")
            } else {
                Error::new(Fault::Passing, message)
            }
        }
    }
}

/// The SDK reports this as it does a broken connection, though it sent nothing and never will.
fn has_no_endpoint(message: &str) -> bool {
    ["custom endpoint are not supported", "this partition does not support"]
        .iter()
        .any(|words| message.contains(words))
}

fn from_answer(action: Action, status: u16, code: Option<&str>, detail: Option<&str>) -> Error {
    let name = action.iam_name();
    let Some(code) = code else {
        // Without a code the answer may be a proxy's, and proves nothing about the resource.
        let fault = match status {
            429 => Fault::Throttled,
            200..300 | 408 | 500.. => Fault::Passing,
            _ => Fault::Failed,
        };
        return Error::new(fault, format!("{name}: an unreadable answer with HTTP status {status}"))
            .hint("check endpoint_url and the proxy variables");
    };
    if BAD_CREDENTIALS.contains(&code) || means_expired(code) {
        // AWS's own message can quote the signed request, session token included.
        return Error::new(
            Fault::Credentials,
            format!("{name}: AWS refused the credentials ({code})"),
        )
        .hint("renew the credentials, and check the clock and that the region is enabled");
    }
    let detail = detail.unwrap_or_default();
    let detail = detail.split(" Encoded authorization failure").next().unwrap_or(detail);
    let detail = text::shorten(&text::one_line(detail), 400);
    if DENIED.contains(&code) {
        let name = missing_permission(action, &detail);
        return Error::new(
            Fault::Denied(name.clone()),
            format!("{name} was denied ({code}): {detail}"),
        )
        .hint(format!("allow {name}; `unmoor policy` prints all that a helper needs"));
    }
    let fault = if is_throttling(code) || status == 429 {
        Fault::Throttled
    } else if status >= 500 || is_passing(code) {
        Fault::Passing
    } else if is_absent(action, code, &detail) {
        Fault::NotFound
    } else if IN_USE.contains(&code) || is_busy(action, code, &detail) {
        Fault::InUse
    } else {
        Fault::Failed
    };
    Error::new(fault, format!("{name}: {code}: {detail}"))
}

/// The SDK counts `LimitExceededException` too. In these services it means a quota, which waiting does not raise.
fn is_throttling(code: &str) -> bool {
    THROTTLING_ERRORS.contains(&code) && code != "LimitExceededException"
}

/// Logs aborts a request while another is changing the same group, as when Terraform deletes it at the same time.
fn is_passing(code: &str) -> bool {
    TRANSIENT_ERRORS.contains(&code) || code == "OperationAbortedException"
}

fn is_absent(action: Action, code: &str, detail: &str) -> bool {
    if action == Action::DescribeStacks {
        return code == "ValidationError" && detail.ends_with("does not exist");
    }
    code.contains("NotFound") || ["NoSuchEntity", "NoSuchHostedZone", "InvalidInstance"].contains(&code)
}

/// To describe all stacks takes a second permission, and only AWS's message tells which of the two is missing.
fn missing_permission(action: Action, detail: &str) -> String {
    let list_stacks = Action::ListStacks.iam_name();
    if action == Action::DescribeStacks && detail.contains(&list_stacks) {
        list_stacks
    } else {
        action.iam_name()
    }
}

/// Some calls have their own way of saying "not now".
fn is_busy(action: Action, code: &str, detail: &str) -> bool {
    match action {
        Action::DeleteNetworkInterface => code == "InvalidParameterValue",

        // The record has changed since it was read.
        Action::ChangeResourceRecordSets => code == "InvalidChangeBatch" && detail.contains("delete"),
        Action::DeleteFargateProfile | Action::DeleteNodegroup => detail.contains("DELETING"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_not_found_code_means_gone() {
        for (status, code, fault) in [
            (404, Some("ResourceNotFoundException"), Fault::NotFound),
            (404, None, Fault::Failed),
            (
                403,
                Some("AccessDeniedException"),
                Fault::Denied("eks:DescribeCluster".into()),
            ),
            (503, Some("RequestLimitExceeded"), Fault::Throttled),
            (400, Some("EC2ThrottledException"), Fault::Throttled),
            (400, Some("ThrottledException"), Fault::Throttled),
            (400, Some("LimitExceededException"), Fault::Failed),
            (400, Some("OperationAbortedException"), Fault::Passing),
            (400, Some("RequestTimeoutException"), Fault::Passing),
            (502, None, Fault::Passing),
            (200, None, Fault::Passing),
        ] {
            assert_eq!(from_answer(Action::DescribeCluster, status, code, None).fault, fault);
        }
    }

    #[test]
    fn cloudformations_messages_say_what_its_codes_do_not() {
        let denied = |name: &str| Fault::Denied(format!("cloudformation:{name}"));
        for (code, detail, fault) in [
            ("ValidationError", "Stack with id web does not exist", Fault::NotFound),
            ("ValidationError", "1 validation error detected", Fault::Failed),
            (
                "AccessDenied",
                "not authorized to perform: cloudformation:ListStacks",
                denied("ListStacks"),
            ),
            ("AccessDenied", "not authorized", denied("DescribeStacks")),
        ] {
            assert_eq!(
                from_answer(Action::DescribeStacks, 400, Some(code), Some(detail)).fault,
                fault
            );
        }
    }

    #[test]
    fn a_signature_error_is_not_quoted() {
        let error = from_answer(
            Action::DescribeVpcs,
            403,
            Some("SignatureDoesNotMatch"),
            Some("x-amz-security-token:hush"),
        );
        assert!(!error.message.contains("hush"));
    }
}
