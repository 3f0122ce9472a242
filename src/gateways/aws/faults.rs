//! Sorts AWS's errors by what can be done about them. The SDK types few, so codes are matched as text.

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
            } else if misconfigured {
                Error::failed(message).hint("check endpoint_url, AWS_ENDPOINT_URL and the proxy variables")
            } else {
                Error::new(Fault::Passing, message)
            }
        }
    }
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
        return Error::new(
            Fault::Denied(name.clone()),
            format!("{name} was denied ({code}): {detail}"),
        )
        .hint(format!("allow {name}; `unmoor policy` prints all that a helper needs"));
    }
    let fault = if is_throttling(code) || status == 429 {
        Fault::Throttled
    } else if status >= 500 || code == "RequestTimeout" {
        Fault::Passing
    } else if code.contains("NotFound") || ["NoSuchEntity", "NoSuchHostedZone", "InvalidInstance"].contains(&code) {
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
    aws_runtime::retries::classifiers::THROTTLING_ERRORS.contains(&code) && code != "LimitExceededException"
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
            (400, Some("LimitExceededException"), Fault::Failed),
            (502, None, Fault::Passing),
            (200, None, Fault::Passing),
        ] {
            assert_eq!(from_answer(Action::DescribeCluster, status, code, None).fault, fault);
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
