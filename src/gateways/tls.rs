//! Which certificate authorities to trust, and how to tell that a certificate was the trouble.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use unmoor_core::base::error::{Error, Result};

fn usable(certificate: &CertificateDer<'static>) -> bool {
    // The SDK panics on a certificate that rustls cannot use.
    rustls::RootCertStore::empty().add(certificate.clone()).is_ok()
}

/// The bundle if one is named, as in Terraform; else the system's roots; else the built-in ones.
pub fn roots_as_pem(bundle: Option<&str>) -> Result<String> {
    let roots = match bundle {
        Some(path) => read_bundle(path)?,
        None => {
            let mut system = rustls_native_certs::load_native_certs().certs;
            system.retain(usable);
            if system.is_empty() {
                webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec()
            } else {
                system
            }
        }
    };
    let pem = |root| {
        format!(
            "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
            STANDARD.encode(root)
        )
    };
    Ok(roots.iter().map(pem).collect())
}

fn read_bundle(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let refuse = |why: String| {
        Error::bad_input(format!("cannot use the CA bundle {path}: {why}"))
            .hint("point AWS_CA_BUNDLE (or the profile's ca_bundle) at a PEM file, or unset it")
    };
    let certificates = CertificateDer::pem_file_iter(path).map_err(|error| refuse(error.to_string()))?;
    let roots: Vec<_> = certificates.map_while(std::result::Result::ok).filter(usable).collect();
    if roots.is_empty() {
        return Err(refuse("it holds no certificate".into()));
    }
    Ok(roots)
}

/// rustls's error is buried in `io::Error`s, which hide it from `source()`; its text is what is left.
pub fn is_certificate_trouble(message: &str) -> bool {
    message.contains("invalid peer certificate")
}
