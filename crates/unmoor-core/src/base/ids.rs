//! Checks on IDs, names and ARNs. What passes holds no filter wildcard and nothing a shell would act on.

type Parsed = Result<String, String>;

fn made_of(text: &str, extra: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

/// An EC2 ID such as `vpc-0123abcd`.
pub fn ec2_id(prefix: &str, text: &str) -> Parsed {
    let id = text.trim().to_ascii_lowercase();
    let digits = id.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-'));
    match digits {
        Some(digits) if matches!(digits.len(), 8 | 17) && digits.chars().all(|c| c.is_ascii_hexdigit()) => Ok(id),
        _ => Err(format!(
            "expected {prefix}- and 8 or 17 hex digits, like {prefix}-0123456789abcdef0"
        )),
    }
}

pub fn vpc(text: &str) -> Parsed {
    ec2_id("vpc", text)
}

pub fn subnet(text: &str) -> Parsed {
    ec2_id("subnet", text)
}

pub fn security_group(text: &str) -> Parsed {
    ec2_id("sg", text)
}

pub fn account(text: &str) -> Parsed {
    let id = text.trim().replace('-', "");
    let valid = id.len() == 12 && id.chars().all(|c| c.is_ascii_digit());
    valid
        .then_some(id)
        .ok_or_else(|| "an account ID is 12 digits; quote it to keep leading zeros".into())
}

pub fn region(text: &str) -> Parsed {
    let region = text.trim().to_ascii_lowercase();
    let valid = made_of(&region, "-") && region.contains('-') && region.ends_with(|c: char| c.is_ascii_digit());
    valid
        .then_some(region)
        .ok_or_else(|| "expected a region like eu-west-1".into())
}

/// A zone name or zone ID, kept as it was spelled.
pub fn zone(text: &str) -> Parsed {
    let zone = text.trim();
    let valid = made_of(zone, "-") && zone.contains('-') && zone.contains(|c: char| c.is_ascii_digit());
    valid
        .then(|| zone.into())
        .ok_or_else(|| "expected a zone name like eu-west-1a or a zone ID like euw1-az1".into())
}

pub fn instance_type(text: &str) -> Parsed {
    let name = text.trim().to_ascii_lowercase();
    let has_size = name.split_once('.').is_some_and(|(_, size)| made_of(size, "-"));
    let valid = made_of(&name, "-.") && has_size;
    valid
        .then_some(name)
        .ok_or_else(|| "expected an instance type like m7g.large".into())
}

/// The name of a cluster, node group, Fargate profile or load balancer.
pub fn name(text: &str) -> Parsed {
    let name = text.trim();
    let valid = made_of(name, "-_") && name.len() <= 100;
    valid
        .then(|| name.into())
        .ok_or_else(|| "expected a name of up to 100 letters, digits, - and _".into())
}

/// Any ID, name or ARN. `://` is out because the AWS CLI reads `file://` arguments from disk.
pub fn identifier(text: &str) -> Parsed {
    let id = text.trim();
    let valid = made_of(id, "-_.:/+=@") && !id.contains("://");
    valid
        .then(|| id.into())
        .ok_or_else(|| "expected an ID, a name or an ARN".into())
}

/// What `--keep` takes: also a wildcard's DNS name, and a log group's path.
pub fn keepable(text: &str) -> Parsed {
    let text = text.trim();
    let plain = text.trim_start_matches(['*', '.', '/']);
    identifier(plain).map(|_| text.into())
}

#[derive(Debug, PartialEq)]
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        match text.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, service, region, account, resource] => Some(Self {
                partition,
                service,
                region,
                account,
                resource,
            }),
            _ => None,
        }
    }
}

fn elb_arn(text: &str, shape: &str, fits: fn(&[&str]) -> bool) -> Parsed {
    let valid = |text: &String| {
        Arn::parse(text).is_some_and(|arn| {
            let parts: Vec<&str> = arn.resource.split('/').collect();
            arn.service == "elasticloadbalancing"
                && region(arn.region).is_ok()
                && account(arn.account).is_ok()
                && !parts.contains(&"")
                && fits(&parts)
        })
    };
    identifier(text)
        .ok()
        .filter(valid)
        .ok_or_else(|| format!("expected arn:aws:elasticloadbalancing:REGION:ACCOUNT:{shape}"))
}

pub fn target_group_arn(text: &str) -> Parsed {
    elb_arn(text, "targetgroup/NAME/ID", |parts| {
        matches!(parts, ["targetgroup", _, _])
    })
}

pub fn load_balancer_arn(text: &str) -> Parsed {
    elb_arn(text, "loadbalancer/app|net|gwy/NAME/ID", |parts| {
        matches!(parts, ["loadbalancer", "app" | "net" | "gwy", _, _])
    })
}

pub fn role_arn(text: &str) -> Parsed {
    let text = text.trim();
    let valid = Arn::parse(text)
        .is_some_and(|arn| arn.service == "iam" && account(arn.account).is_ok() && arn.resource.starts_with("role/"))
        && text.chars().all(|c| c.is_ascii_graphic());
    valid
        .then(|| text.into())
        .ok_or_else(|| "expected arn:aws:iam::ACCOUNT:role/NAME".into())
}

pub fn partition_of(region: &str) -> &'static str {
    match region.split('-').collect::<Vec<_>>()[..] {
        ["cn", ..] => "aws-cn",
        ["us", "gov", ..] => "aws-us-gov",
        ["us", "iso", ..] => "aws-iso",
        ["us", "isob", ..] => "aws-iso-b",
        ["eu", "isoe", ..] => "aws-iso-e",
        ["us", "isof", ..] => "aws-iso-f",
        ["eusc", ..] => "aws-eusc",
        _ => "aws",
    }
}

/// What the host names of a region's services end in.
pub fn domain_of(region: &str) -> &'static str {
    match partition_of(region) {
        "aws-cn" => "amazonaws.com.cn",
        "aws-eusc" => "amazonaws.eu",
        "aws-iso" => "c2s.ic.gov",
        "aws-iso-b" => "sc2s.sgov.gov",
        "aws-iso-e" => "cloud.adc-e.uk",
        "aws-iso-f" => "csp.hci.ic.gov",
        _ => "amazonaws.com",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_trimmed_and_lowered() {
        assert_eq!(vpc(" VPC-0123ABCD\r").as_deref(), Ok("vpc-0123abcd"));
        assert_eq!(zone(" EU-WEST-1A ").as_deref(), Ok("EU-WEST-1A"));
    }

    #[test]
    fn wildcards_and_options_are_refused() {
        for text in ["vpc-*", "vpc-0123abc?", "vpc-0123", "subnet-0123abcd", ""] {
            assert!(vpc(text).is_err(), "{text}");
        }
        for text in ["prod*", "--yes", "a b", "file:///etc/passwd", "$(id)"] {
            assert!(name(text).is_err() && identifier(text).is_err(), "{text}");
        }
    }

    #[test]
    fn each_region_has_its_partition_and_domain() {
        for (region, partition, domain) in [
            ("eu-west-1", "aws", "amazonaws.com"),
            ("us-gov-west-1", "aws-us-gov", "amazonaws.com"),
            ("cn-north-1", "aws-cn", "amazonaws.com.cn"),
            ("eusc-de-east-1", "aws-eusc", "amazonaws.eu"),
            ("us-iso-east-1", "aws-iso", "c2s.ic.gov"),
            ("us-isob-east-1", "aws-iso-b", "sc2s.sgov.gov"),
            ("eu-isoe-west-1", "aws-iso-e", "cloud.adc-e.uk"),
            ("us-isof-south-1", "aws-iso-f", "csp.hci.ic.gov"),
        ] {
            assert_eq!((partition_of(region), domain_of(region)), (partition, domain));
        }
    }

    #[test]
    fn arns_must_be_of_the_right_kind() {
        let group = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/0123456789abcdef";
        assert!(target_group_arn(group).is_ok());
        assert!(load_balancer_arn(group).is_err());
        assert!(role_arn(group).is_err());
    }
}
