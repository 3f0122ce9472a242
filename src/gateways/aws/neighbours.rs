//! Certificates, functions and VPC links, about which `why` asks one question each.

use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::kinds::load_balancer::VpcLink;

use super::{Aws, owned};

impl Aws {
    /// The ARNs that use a certificate; `None` if it does not exist.
    pub async fn certificate_users(&self, arn: &str) -> Result<Option<Vec<String>>> {
        let request = aws_sdk_acm::Client::new(&self.config)
            .describe_certificate()
            .certificate_arn(arn);
        let answer = found(self.call(Action::DescribeCertificate, || request.clone().send()).await)?;
        Ok(answer.map(|answer| {
            answer
                .certificate
                .and_then(|certificate| certificate.in_use_by)
                .unwrap_or_default()
        }))
    }

    /// It asks for the concurrency, because the right to read a function's configuration covers its environment too.
    pub async fn has_function(&self, name: &str) -> Result<bool> {
        let request = aws_sdk_lambda::Client::new(&self.config)
            .get_function_concurrency()
            .function_name(name);
        Ok(found(
            self.call(Action::GetFunctionConcurrency, || request.clone().send())
                .await,
        )?
        .is_some())
    }

    pub async fn vpc_links(&self) -> Result<Vec<VpcLink>> {
        let request = aws_sdk_apigateway::Client::new(&self.config).get_vpc_links();
        let convert = |link: &aws_sdk_apigateway::types::VpcLink| VpcLink {
            id: owned(link.id()),
            name: owned(link.name()),
            load_balancer_arns: link.target_arns().to_vec(),
            tags: link.tags().into_iter().flatten().collect(),
        };
        let send = |position| request.clone().set_position(position).send();
        self.pages(Action::GetVpcLinks, send, |page| {
            (page.items().iter().map(convert).collect(), page.position)
        })
        .await
    }
}
