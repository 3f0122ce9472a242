//! Reaching the API server, and making sure that it is the right cluster's.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper_util::client::proxy::matcher::Matcher;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::kinds::cluster::Cluster;

use super::{Call, Kube, unsent};
use crate::gateways::aws::Aws;

/// A private endpoint drops packets silently, and the reason should come within seconds.
pub const FIRST_CONTACT_LIMIT: Duration = Duration::from_secs(7);

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Kubernetes")]
pub struct Access {
    /// Reach the API server with this file, not with DescribeCluster and an EKS token
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use [default: the file's current one]
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    kube_context: Option<String>,
    /// Use the kubeconfig even if it cannot be shown to lead to this cluster
    #[arg(long, requires = "kubeconfig")]
    trust_kubeconfig: bool,
}

impl Access {
    /// Fails with [`Fault::BadInput`] on an unreadable kubeconfig.
    pub async fn check(&self) -> Result<()> {
        self.read().await.map(drop)
    }

    /// The flags that were given, for a command that must reach the same server.
    pub fn flags(&self) -> Vec<String> {
        let file = self
            .kubeconfig
            .iter()
            .flat_map(|path| ["--kubeconfig".to_owned(), path.display().to_string()]);
        let context = self
            .kube_context
            .iter()
            .flat_map(|name| ["--kube-context".to_owned(), name.clone()]);
        file.chain(context)
            .chain(self.trust_kubeconfig.then(|| "--trust-kubeconfig".into()))
            .collect()
    }

    async fn read(&self) -> Result<Option<kube::Config>> {
        let Some(path) = &self.kubeconfig else { return Ok(None) };
        let refuse = |error: KubeconfigError| {
            // A parse error quotes the file, credentials and all.
            let why = match error {
                KubeconfigError::ReadConfig(error, _) => error.to_string(),
                KubeconfigError::CurrentContextNotSet | KubeconfigError::LoadContext(_) => error.to_string(),
                _ => "it is not a complete kubeconfig".into(),
            };
            Error::bad_input(format!("cannot use the kubeconfig {}: {why}", path.display()))
                .hint("mend it, or leave it out to reach the cluster with an EKS token")
        };
        let options = KubeConfigOptions {
            context: self.kube_context.clone(),
            ..Default::default()
        };
        let file = Kubeconfig::read_from(path).map_err(refuse)?;
        kube::Config::from_custom_kubeconfig(file, &options)
            .await
            .map(Some)
            .map_err(refuse)
    }

    /// A kubeconfig leads to one cluster. Taken on trust for several, it would show one's objects as another's.
    pub fn for_several_clusters(&self) -> Self {
        Self {
            trust_kubeconfig: false,
            ..self.clone()
        }
    }

    /// The outer error is a kubeconfig of another cluster; the inner one an API server that cannot be used.
    pub async fn connect<'a>(&self, aws: &'a Aws, cluster: &Cluster) -> Result<Result<Kube<'a>>> {
        self.connect_within(FIRST_CONTACT_LIMIT, aws, cluster).await
    }

    pub async fn connect_within<'a>(
        &self,
        limit: Duration,
        aws: &'a Aws,
        cluster: &Cluster,
    ) -> Result<Result<Kube<'a>>> {
        let (config, token_source) = match self.read().await? {
            Some(config) => (Ok(config), None),
            None => (described(cluster), Some((aws, cluster.name.clone()))),
        };
        let same_server = config.as_ref().is_ok_and(|config| is_same_server(config, cluster));
        let kube = match async { Kube::open(config?, token_source, limit).await }.await {
            Ok(kube) => kube,
            unusable => return Ok(unusable),
        };
        if same_server || self.trust_kubeconfig || kube.has_issuer_of(cluster).await {
            return Ok(Ok(kube));
        }
        Err(Error::failed(format!(
            "the kubeconfig cannot be shown to lead to cluster {}: \
             its server, certificate authority and OIDC issuer all differ",
            cluster.name
        ))
        .hint("choose the right --kube-context; for a proxy that hides all three, add --trust-kubeconfig"))
    }
}

fn authorities(cluster: &Cluster) -> Vec<Vec<u8>> {
    let pem = cluster
        .certificate_authority
        .as_ref()
        .and_then(|data| STANDARD.decode(data.trim()).ok())
        .unwrap_or_default();
    CertificateDer::pem_slice_iter(&pem)
        .map_while(std::result::Result::ok)
        .map(|certificate| certificate.to_vec())
        .collect()
}

fn endpoint(cluster: &Cluster) -> Option<http::Uri> {
    cluster
        .endpoint
        .as_ref()?
        .parse()
        .ok()
        .filter(|uri: &http::Uri| uri.scheme_str() == Some("https"))
}

fn described(cluster: &Cluster) -> Result<kube::Config> {
    let (Some(url), roots @ [_, ..]) = (endpoint(cluster), &authorities(cluster)[..]) else {
        return Err(Error::failed(format!(
            "EKS gives no usable endpoint and certificate (status {})",
            cluster.status
        )));
    };
    let mut config = kube::Config::new(url.clone());
    (config.root_cert, config.proxy_url) = (Some(roots.to_vec()), proxy_for(&url));
    Ok(config)
}

/// The matcher applies NO_PROXY but strips the proxy's credentials, so the variable itself is passed on.
fn proxy_for(url: &http::Uri) -> Option<http::Uri> {
    let proxy = Matcher::from_env().intercept(url)?;
    if proxy.basic_auth().is_none() {
        return Some(proxy.uri().clone());
    }
    let with_credentials = ["HTTPS_PROXY", "https_proxy"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.parse().ok());
    with_credentials.or(Some(proxy.uri().clone()))
}

fn is_same_server(config: &kube::Config, cluster: &Cluster) -> bool {
    let same_url = endpoint(cluster).is_some_and(|url| url.authority() == config.cluster_url.authority());
    let roots = authorities(cluster);
    same_url || (!config.accept_invalid_certs && !roots.is_empty() && config.root_cert.as_ref() == Some(&roots))
}

impl<'a> Kube<'a> {
    async fn open(mut config: kube::Config, token_source: Option<(&'a Aws, String)>, limit: Duration) -> Result<Self> {
        config.default_retry = false;
        // Building a client can run an exec plugin, which blocks.
        let building = tokio::task::spawn_blocking(|| kube::Client::try_from(config).map_err(|error| unsent(&error)));
        let client = building
            .await
            .map_err(|error| Error::new(Fault::Failed, error.to_string()))??;
        let kube = Self { client, token_source };
        kube.send(Call::get("/api".into(), "discovery".into()), limit).await?;
        Ok(kube)
    }

    async fn has_issuer_of(&self, cluster: &Cluster) -> bool {
        let discovery = Call::get("/.well-known/openid-configuration".into(), "issuer discovery".into());
        let answer = self.send(discovery, FIRST_CONTACT_LIMIT).await;
        answer.is_ok_and(|answer| {
            cluster
                .oidc_issuer
                .as_ref()
                .is_some_and(|issuer| answer["issuer"] == **issuer)
        })
    }
}
