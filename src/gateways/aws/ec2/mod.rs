//! EC2. Lookups use filters, never ID parameters: one unknown ID would fail a whole call.

mod groups;
mod interfaces;

mod networks;
mod parts;

use aws_sdk_ec2::{Client, types};
use unmoor_core::base::tags::Tags;

use super::Aws;

pub const PAGE_SIZE: i32 = 1000;
pub const MOST_FILTER_VALUES: usize = 200;

/// Matches resources whose attribute equals any of the values. No values match nothing.
pub struct Filter {
    /// `None` matches everything.
    name: Option<String>,
    values: Vec<String>,
}

impl Filter {
    pub fn new<S: AsRef<str>>(name: &str, values: impl IntoIterator<Item = S>) -> Self {
        let literal = |value: S| {
            value
                .as_ref()
                .replace('\\', r"\\")
                .replace('*', r"\*")
                .replace('?', r"\?")
        };
        let mut values: Vec<String> = values.into_iter().map(literal).collect();
        values.sort();
        values.dedup();
        Self {
            name: Some(name.to_owned()),
            values,
        }
    }

    pub fn vpc(vpc_id: &str) -> Self {
        Self::new("vpc-id", [vpc_id])
    }

    pub fn everything() -> Self {
        Self {
            name: None,
            values: Vec::new(),
        }
    }

    /// The filters of each call that is needed.
    pub fn batches(&self) -> Vec<Option<Vec<types::Filter>>> {
        let Some(name) = &self.name else { return vec![None] };
        let batch = |values: &[String]| {
            Some(vec![
                types::Filter::builder()
                    .name(name)
                    .set_values(Some(values.into()))
                    .build(),
            ])
        };
        self.values.chunks(MOST_FILTER_VALUES).map(batch).collect()
    }
}

/// Every page of a Describe call for every batch of a filter, each item passed through `$convert`.
macro_rules! describe {
    ($aws:expr, $action:expr, $filter:expr, $request:expr, $items:ident, $convert:expr) => {{
        let mut records = Vec::new();
        for batch in $filter.batches() {
            let send = |token| $request.set_filters(batch.clone()).set_next_token(token).send();
            let pages = $aws.pages($action, send, |page| {
                (
                    page.$items().iter().map($convert).collect(),
                    page.next_token().map(str::to_owned),
                )
            });
            records.extend(pages.await?);
        }
        Ok(records)
    }};
}
pub(crate) use describe;

impl Aws {
    pub fn ec2(&self) -> &Client {
        self.ec2.get_or_init(|| Client::new(&self.config))
    }
}

pub fn tags(tags: &[types::Tag]) -> Tags {
    tags.iter()
        .map(|tag| (tag.key().unwrap_or_default(), tag.value().unwrap_or_default()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_literal_and_batched() {
        assert_eq!(Filter::new("description", [r"a*b?\"]).values, [r"a\*b\?\\"]);
        let many = Filter::new("subnet-id", (0..401).map(|number| number.to_string()));
        assert_eq!(
            many.batches()
                .iter()
                .flatten()
                .map(|batch| batch[0].values().len())
                .collect::<Vec<_>>(),
            [200, 200, 1]
        );
        assert_eq!(Filter::new("subnet-id", [""; 0]).batches().len(), 0);
    }
}
