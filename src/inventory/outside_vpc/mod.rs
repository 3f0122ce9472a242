//! Lists and deletes the kinds outside the VPC. Each kind's file has a `list`, a `delete` and a `tag`.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use futures::try_join;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::kinds::outside_vpc::{OutsideKind, OutsideVpc};
use unmoor_core::kinds::{Also, marks};
use unmoor_core::with_outside_kinds;

use super::reader::Reader;
use crate::gateways::aws::{Aws, Change, Filter};

/// Whose leftovers are wanted, which decides the filters and whose tags are worth a call.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Of {
        names: &'a BTreeSet<String>,
        also: &'a BTreeSet<Also>,
    },
    /// Of every cluster but these, which live.
    AllBut(&'a BTreeSet<String>),
}

impl Wanted<'_> {
    /// Lists by each tag with which the EBS driver, or unmoor, may name the wanted clusters.
    async fn by_cluster_tags<T>(self, list: impl AsyncFn(Filter) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let Self::Of { names, .. } = self else {
            return list(Filter::everything()).await;
        };
        let keys = [
            marks::VOLUME_CLUSTER,
            marks::AUTO_MODE_CLUSTER,
            marks::DELETE_WITH_CLUSTER,
        ];
        let by_value = keys.iter().map(|key| Filter::new(&format!("tag:{key}"), names));
        let by_key = Filter::new("tag-key", names.iter().map(|name| marks::cluster_tag(name)));
        Ok(try_join_all(by_value.chain([by_key]).map(|filter| list(filter)))
            .await?
            .into_iter()
            .flatten()
            .collect())
    }
}

macro_rules! declare {
    ($($kind:ident $file:ident,)+) => {
        $(pub mod $file;)+

        impl Reader<'_> {
            /// Lists the kinds side by side.
            pub async fn add_outside_vpc(
                self,
                outside: &mut OutsideVpc,
                kinds: &[OutsideKind],
                wanted: Wanted<'_>,
            ) -> Result<()> {
                try_join!($(Box::pin(async {
                    if kinds.contains(&OutsideKind::$kind) {
                        outside.$file = self.fact($file::list(self.aws, wanted)).await?;
                    }
                    Result::Ok(())
                })),+)?;
                Ok(())
            }
        }

        pub async fn delete(change: &Change<'_>, kind: OutsideKind, id: &str, parts: &[String]) -> Result<()> {
            match kind {
                $(OutsideKind::$kind => $file::delete(change, id, parts).await,)+
            }
        }

        /// Puts `unmoor/keep` on it.
        pub async fn tag(change: &Change<'_>, kind: OutsideKind, id: &str) -> Result<()> {
            match kind {
                $(OutsideKind::$kind => $file::tag(change, id).await,)+
            }
        }

        /// Makes the kind's listing, and passes on a denial.
        pub async fn try_listing(aws: &Aws, kind: OutsideKind, wanted: Wanted<'_>) -> Result<()> {
            match kind {
                $(OutsideKind::$kind => Box::pin($file::list(aws, wanted)).await.map(drop),)+
            }
        }
    };
}
with_outside_kinds!(declare);

/// For a kind that unmoor only names.
mod only_named {
    use super::{Change, Error, Result};

    pub async fn delete(_: &Change<'_>, id: &str, _: &[String]) -> Result<()> {
        Err(Error::failed(format!("unmoor never deletes {id}")))
    }

    pub async fn tag(_: &Change<'_>, id: &str) -> Result<()> {
        Err(Error::failed(format!("unmoor never tags {id}")))
    }
}
