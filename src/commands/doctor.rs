//! `unmoor doctor`: finds a missing helper or permission before destroy day. It changes nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::ids;
use unmoor_core::kinds::Also;
use unmoor_core::objects::release::has_controllers_webhook;
use unmoor_core::permissions::{self, Extras, Grant, Helper, Simulated};

use super::options::{List, Lists, Session, choice, list_of};
use crate::gateways::aws::Aws;
use crate::gateways::kube::Access;
use crate::gateways::programs;
use crate::inventory::{cluster, probe};
use crate::report::doctor::{self, Check, CheckResult};
use crate::report::objects;
use crate::report::outcome::Outcome;
use crate::{VERSION, install_command};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const USED_BY_MODULES: [Helper; 7] = [
    Helper::Subnets,
    Helper::Placement,
    Helper::EniWait,
    Helper::LbDrain,
    Helper::Sweep,
    Helper::PreDestroy,
    Helper::Cleanup,
];

#[derive(clap::Args)]
pub struct Options {
    /// The helpers to check, named as for `unmoor policy` [default: all that modules use]
    #[arg(value_name = "HELPER", value_parser = list_of(choice::<Helper>))]
    helpers: Vec<List<Helper>>,
    #[command(flatten)]
    extras: Extras,
    /// sweep, cleanup or orphans runs with --also KIND
    #[arg(long, value_name = "KIND", value_parser = list_of(choice::<Also>))]
    also: Vec<List<Also>>,
    /// Also check the API server and RBAC of this cluster
    #[arg(long, value_name = "NAME", value_parser = ids::name)]
    cluster_name: Option<String>,
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    access: Access,
}

pub async fn run(options: Options) -> Result<Outcome> {
    options.session.chosen_timeout()?;
    options.access.check().await?;
    let helpers = options.helpers.given().unwrap_or(USED_BY_MODULES.into());
    let mut checks = Vec::new();
    if helpers.iter().any(|helper| USED_BY_MODULES.contains(helper)) {
        checks.push(check_executable().await);
    }
    if let Err(error) = check_account(&options, &helpers, &mut checks).await {
        checks.push(Check::failed(
            if error.fault == Fault::NoRegion {
                "region"
            } else {
                "identity"
            },
            &error,
        ));
        checks.push(Check::new(
            "permissions",
            CheckResult::NotChecked,
            "there is no identity to check them for",
        ));
    }

    doctor::outcome(&checks, options.session.json)
}

/// A module runs the `unmoor` that came with it, or else the one on `PATH`, as modules/helper-path.tftpl says.
async fn check_executable() -> Check {
    const NAME: &str = "unmoor";
    if programs::is_bundled_with_modules() {
        let detail = format!("{NAME} {VERSION}, bundled with its modules");
        return Check::new(NAME, CheckResult::Ok, detail);
    }
    let version = |text: &str| semver::Version::parse(text.rsplit(' ').next()?).ok();
    let trouble = match programs::version_line(NAME).await {
        Ok(Some(line)) if version(&line) >= version(VERSION) => return Check::new(NAME, CheckResult::Ok, line),
        Ok(Some(line)) => format!("the one on PATH, {line:?}, is older than this unmoor, {VERSION}"),
        Ok(None) => "not on PATH; if your modules bring their own, run the one in their bin folder".into(),
        Err(error) => error.message,
    };
    Check::new(
        NAME,
        CheckResult::Failed,
        format!("{trouble}; install with: {}", install_command()),
    )
}

async fn check_account(options: &Options, helpers: &[Helper], checks: &mut Vec<Check>) -> Result<()> {
    let aws = options.session.open(DEFAULT_TIMEOUT).await?;
    checks.push(Check::new("identity", CheckResult::Ok, &probe::caller(&aws).await?.arn));
    checks.push(Check::new("region", CheckResult::Ok, &aws.shell.region));
    let cluster = options.cluster_name.as_deref();
    checks.extend(
        check_iam(
            &aws,
            permissions::actions(helpers, options.extras, &options.also.items()),
            cluster,
        )
        .await,
    );
    let grants = permissions::grants(helpers, options.extras, &options.also.items());
    if let Some(name) = cluster
        && !grants.is_empty()
    {
        let rbac = aws
            .waiter()
            .bounded(check_rbac(&aws, &options.access, name, &grants))
            .await;
        checks.extend(rbac.unwrap_or_else(|error| vec![Check::failed("Kubernetes", &error)]));
    }
    Ok(())
}

async fn check_iam(aws: &Aws, actions: BTreeMap<String, Action>, cluster: Option<&str>) -> Vec<Check> {
    let probes = join_all(actions.values().map(|action| aws.probe(*action, cluster))).await;
    let mut checks = Vec::new();
    let mut untried = Vec::new();
    for (name, probe) in actions.into_keys().zip(probes) {
        match probe {
            Ok(true) => checks.push(Check::new(&name, CheckResult::Ok, "allowed")),
            Ok(false) => untried.push(name),
            Err(error) if matches!(error.fault, Fault::Denied(_)) => checks.push(Check::failed(&name, &error)),
            Err(error) => checks.push(Check::new(&name, CheckResult::NotChecked, error.message)),
        }
    }
    if untried.is_empty() {
        return checks;
    }
    let simulated = probe::simulated(aws, &untried).await;
    checks.extend(
        untried
            .iter()
            .map(|name| match simulated.as_ref().map(|results| results.get(name)) {
                Ok(Some(Simulated::Allowed)) => Check::new(name, CheckResult::Ok, "allowed, by IAM's simulator"),
                Ok(Some(Simulated::DeniedByOrganization)) => Check::new(
                    name,
                    CheckResult::Failed,
                    format!(
                        "denied in {} by a service control policy, says IAM's simulator",
                        aws.shell.region
                    ),
                ),
                Ok(Some(Simulated::Denied)) => Check::new(
                    name,
                    CheckResult::Failed,
                    "denied, by IAM's simulator; see `unmoor policy`",
                ),
                Ok(None) => Check::new(name, CheckResult::NotChecked, "IAM's simulator gave no answer"),
                Err(error) => Check::new(
                    name,
                    CheckResult::NotChecked,
                    format!("{error}; see `unmoor policy doctor`"),
                ),
            }),
    );
    checks
}

async fn check_rbac(aws: &Aws, access: &Access, name: &str, grants: &[Grant]) -> Result<Vec<Check>> {
    let cluster = cluster::existing(aws, name).await?;
    let kube = match access.connect(aws, &cluster).await? {
        Ok(kube) => kube,
        Err(error) => {
            return Err(Error::failed(objects::unusable(
                &cluster::unusable(aws, &cluster, &error).await,
            )));
        }
    };
    let mut installed = Vec::new();
    // If they cannot be listed, the check of that right says so.
    if permissions::patches_webhooks(grants)
        && let Ok(mut configurations) = cluster::webhook_configurations(&kube).await
    {
        configurations.retain(has_controllers_webhook);
        installed.extend(configurations.into_iter().map(|configuration| configuration.name));
    }
    let grants = permissions::with_webhook_configurations(grants.to_vec(), &installed);
    let check = async |grant: &Grant| {
        let resource = format!("{}.{}", grant.resource(), grant.kind.resource().group);
        let name = grant.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        let title = format!("Kubernetes: {} {}{name}", grant.verb, resource.trim_end_matches('.'));
        let (status, detail) = match probe::is_granted(&kube, grant).await {
            Ok(true) => (CheckResult::Ok, "allowed".into()),
            Ok(false) if grant.name.as_ref().is_some_and(|name| installed.contains(name)) => (
                CheckResult::Failed,
                format!("denied; see `unmoor policy --rbac --webhook-configuration{name}`"),
            ),
            Ok(false) => (CheckResult::Failed, "denied; see `unmoor policy --rbac`".into()),
            Err(error) => (CheckResult::NotChecked, error.message),
        };
        Check::new(&title, status, detail)
    };
    Ok(join_all(grants.iter().map(check)).await)
}
