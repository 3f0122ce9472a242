//! Keeps calls inside AWS's documented request rates, which the rest of the account shares.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::sync::Arc;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use unmoor_core::base::action::{Action, Api};
use unmoor_core::kinds::outside_vpc::log_groups;

/// For each API. Enough to hide latency; more would only queue behind the rate limits.
const MOST_CALLS_AT_ONCE: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bucket {
    /// EC2 and Logs count each action apart. Other APIs publish no figures and get EC2's.
    PerAction(Action),
    /// ELB counts each API version as a whole, and again by category.
    ElbAll(Api),
    ElbChanges(Api),
    ElbRegistration(Api),
    /// unmoor's own limit, while it only watches.
    ElbPolling(Api),
    Route53,
}

impl Bucket {
    fn all_for(action: Action, polling: bool) -> Vec<Self> {
        let api = action.api;
        match (api, action) {
            (_, Action::DeregisterTargets | Action::DeregisterInstancesFromLoadBalancer) => {
                vec![Self::ElbRegistration(api), Self::ElbAll(api)]
            }
            (Api::Elb | Api::ClassicElb, _) if action.changes_things => {
                vec![Self::ElbChanges(api), Self::ElbAll(api)]
            }
            (Api::Elb | Api::ClassicElb, _) if polling => vec![Self::ElbPolling(api), Self::ElbAll(api)],
            (Api::ROUTE_53, _) => vec![Self::Route53],
            (Api::Elb | Api::ClassicElb, _) => vec![Self::ElbAll(api)],
            _ => vec![Self::PerAction(action)],
        }
    }

    fn quota(self) -> Quota {
        let (burst, per_second) = match self {
            Self::PerAction(Action::DeleteNetworkInterface) => (100, 5),
            Self::PerAction(log_groups::LIST | log_groups::DELETE) => (10, 10),
            Self::PerAction(log_groups::LIST_TAGS) => (5, 5),
            Self::PerAction(action) if action.changes_things => (50, 5),
            Self::PerAction(_) => (100, 20),
            Self::ElbAll(_) => (40, 10),
            Self::ElbChanges(_) => (20, 3),
            Self::ElbRegistration(_) => (20, 4),
            Self::ElbPolling(_) => (12, 4),
            // Half of the account's bucket. external-dns, cert-manager and Terraform draw on it too.
            Self::Route53 => (25, 5),
        };
        let at_least_one = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
        // Calls arrive closer together than they were sent, so a third of a second's refill is held back.
        Quota::per_second(at_least_one(per_second)).allow_burst(at_least_one(burst - u32::div_ceil(per_second, 3)))
    }
}

#[derive(Default)]
pub struct RateLimits {
    pub polling: Cell<bool>,
    /// Each behind a lock, which serves those who wait in order.
    buckets: RefCell<BTreeMap<Bucket, Rc<Mutex<DefaultDirectRateLimiter>>>>,
    slots: RefCell<BTreeMap<Api, Arc<Semaphore>>>,
}

impl RateLimits {
    /// A call takes a slot only when its turn has come, so one action's queue never holds up another's.
    pub async fn wait_for_turn(&self, action: Action) -> Option<OwnedSemaphorePermit> {
        for bucket in Bucket::all_for(action, self.polling.get()) {
            let new = || Rc::new(Mutex::new(RateLimiter::direct(bucket.quota())));
            let queue = Rc::clone(self.buckets.borrow_mut().entry(bucket).or_insert_with(new));
            let limiter = queue.lock().await;
            while let Err(not_until) = limiter.check() {
                tokio::time::sleep(not_until.wait_time_from(limiter.clock().now())).await;
            }
        }
        let new = || Arc::new(Semaphore::new(MOST_CALLS_AT_ONCE));
        let slots = Arc::clone(self.slots.borrow_mut().entry(action.api).or_insert_with(new));
        slots.acquire_owned().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn logs_and_route_53_get_no_more_than_their_quotas() {
        // The most calls at once, and the calls a second after that. Of Route 53's, unmoor takes half.
        for (action, burst, per_second) in [
            (log_groups::LIST, 10, 10),
            (log_groups::DELETE, 10, 10),
            (log_groups::LIST_TAGS, 5, 5),
            (Action::ListResourceRecordSets, 25, 5),
            (Action::ChangeResourceRecordSets, 25, 5),
        ] {
            let buckets = Bucket::all_for(action, false);
            assert_eq!(buckets.len(), 1, "{action:?}");
            let quota = buckets[0].quota();
            assert!(quota.burst_size().get() < burst, "{action:?}");
            assert_eq!(
                quota.replenish_interval(),
                Duration::from_secs(1) / per_second,
                "{action:?}"
            );
        }
    }

    #[test]
    fn logs_counts_each_action_apart_and_route_53_all_together() {
        for (one, other, is_shared) in [
            (log_groups::LIST, log_groups::DELETE, false),
            (Action::ListHostedZones, Action::ChangeResourceRecordSets, true),
        ] {
            let is_same = Bucket::all_for(one, false) == Bucket::all_for(other, false);
            assert_eq!(is_same, is_shared, "{one:?}");
        }
    }
}
