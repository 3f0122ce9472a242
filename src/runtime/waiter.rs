//! The one waiter: retries of a single call and polls of a condition, under one hard deadline.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use unmoor_core::agreement::{Agreement, Verdict};
use unmoor_core::base::duration;
use unmoor_core::base::error::{Error, Fault, Result};

use super::progress::say;

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const STEADY_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// The gap before the second, confirming reading: AWS listings are eventually consistent.
const CONFIRMATION_PAUSE: Duration = Duration::from_millis(250);
/// Doubles after each attempt that ran out, because a full page from a large account can be slow.
const FIRST_ATTEMPT_LIMIT: Duration = Duration::from_secs(10);
const LONGEST_ATTEMPT_LIMIT: Duration = Duration::from_secs(80);
/// A timeout of zero means "read once", and that reading needs some time.
const SINGLE_READING_LIMIT: Duration = Duration::from_secs(30);
/// Each level of throttling doubles the pause between polls.
const MOST_THROTTLE_LEVELS: u32 = 3;
const RETRY_NOTICE_INTERVAL: Duration = Duration::from_secs(10);

/// Enough for five attempts.
const SIDE_PATIENCE: Duration = Duration::from_secs(6);

tokio::task_local! {
    static PATIENCE: Duration;
    static AWAITS_SLOW_ANSWERS: bool;
}

/// For reads that an answer can do without: a call that keeps failing gives up long before the deadline.
pub async fn impatiently<T>(reads: impl Future<Output = T>) -> T {
    PATIENCE.scope(SIDE_PATIENCE, reads).await
}

/// For listings of a whole account: a call that is only slow has until the deadline, even [`impatiently`].
pub async fn awaiting_slow_answers<T>(reads: impl Future<Output = T>) -> T {
    AWAITS_SLOW_ANSWERS.scope(true, reads).await
}

pub struct Waiter {
    started: Instant,
    timeout: Cell<Duration>,
    first_attempt_limit: Duration,
    is_quiet: bool,
    throttled: Cell<bool>,
    last_notice: Cell<Option<Instant>>,
    /// Why the latest call is being retried, for the message at the deadline.
    last_fault: RefCell<Option<String>>,
}

impl Waiter {
    pub fn new(timeout: Duration) -> Self {
        Self {
            started: Instant::now(),
            timeout: Cell::new(timeout),
            first_attempt_limit: FIRST_ATTEMPT_LIMIT,
            is_quiet: false,
            throttled: Cell::new(false),
            last_notice: Cell::new(None),
            last_fault: RefCell::new(None),
        }
    }

    /// For a caller that reports a failure itself, once.
    pub fn quiet(self) -> Self {
        Self { is_quiet: true, ..self }
    }

    /// For a call that can rightly take most of the timeout, and would only start over if it were cut short.
    pub fn with_unhurried_attempts(self) -> Self {
        Self {
            first_attempt_limit: self.timeout(),
            ..self
        }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.get()
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn set_timeout(&self, timeout: Duration) {
        self.timeout.set(timeout);
    }

    fn deadline(&self) -> Instant {
        self.started
            + if self.timeout().is_zero() {
                SINGLE_READING_LIMIT
            } else {
                self.timeout()
            }
    }

    fn out_of_time(&self) -> Error {
        let fault = self
            .last_fault
            .borrow()
            .as_ref()
            .map(|fault| format!("; last fault: {fault}"));
        let waited = duration::show(self.deadline() - self.started);
        Error::new(
            Fault::Deadline,
            format!(
                "timed out after {waited} without a complete answer{}",
                fault.unwrap_or_default()
            ),
        )
        .hint("nothing is known to be clear; check the network, or raise the timeout (UNMOOR_TIMEOUT) and run again")
    }

    /// Runs `work`, but not past the deadline.
    pub async fn bounded<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        timeout_at(self.deadline(), work)
            .await
            .unwrap_or_else(|_| Err(self.out_of_time()))
    }

    /// Repeats one call through passing faults. `admit` is awaited before each attempt, off its clock.
    pub async fn retry<T, Permit>(
        &self,
        what: &str,
        admit: impl AsyncFn() -> Result<Permit>,
        attempt: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let awaits_slow_answers = AWAITS_SLOW_ANSWERS.try_with(|awaits| *awaits).unwrap_or(false);
        let outcome = self
            .bounded(async {
                let mut pause = FIRST_PAUSE;
                let mut limit = if awaits_slow_answers {
                    LONGEST_ATTEMPT_LIMIT
                } else {
                    self.first_attempt_limit
                };
                let mut failing_for = Duration::ZERO;
                loop {
                    let mut is_only_slow = false;
                    let outcome = match admit().await {
                        Ok(_permit) => timeout(limit, attempt()).await.unwrap_or_else(|_| {
                            let message = format!("{what}: no answer in {}", duration::show(limit));
                            is_only_slow = awaits_slow_answers;
                            if !is_only_slow {
                                failing_for += limit;
                            }
                            limit = LONGEST_ATTEMPT_LIMIT.min(limit * 2);
                            Err(Error::new(Fault::Passing, message))
                        }),
                        Err(error) => Err(error),
                    };
                    if !is_only_slow {
                        failing_for += pause;
                    }
                    let has_patience = PATIENCE.try_with(|patience| failing_for < *patience).unwrap_or(true);
                    match outcome {
                        Err(error) if has_patience && matches!(error.fault, Fault::Passing | Fault::Throttled) => {
                            self.record(error)
                        }
                        outcome => return outcome,
                    }
                    sleep(jitter(pause)).await;
                    pause = LONGEST_BACKOFF.min(pause * 2);
                }
            })
            .await;
        match outcome {
            // The other listings go on, so the report must say which one is missing.
            Err(error) if awaits_slow_answers && error.fault == Fault::Deadline => Err(Error {
                message: format!("{what}: {}", error.message),
                ..error
            }),
            outcome => outcome,
        }
    }

    fn record(&self, error: Error) {
        self.throttled
            .set(self.throttled.get() || error.fault == Fault::Throttled);
        if !self.is_quiet
            && self
                .last_notice
                .get()
                .is_none_or(|at| at.elapsed() >= RETRY_NOTICE_INTERVAL)
        {
            self.last_notice.set(Some(Instant::now()));
            say(format!("retrying: {error}"));
        }
        self.last_fault.replace(Some(error.message));
    }

    /// Repeats `step` until two in a row are clear. At the deadline the answer is `Blocked` if the last
    /// complete step said so, and otherwise an error: an unconfirmed all-clear is none.
    pub async fn until_clear(&self, mut step: impl AsyncFnMut() -> Result<Verdict>) -> Result<Verdict> {
        let mut last = None;
        let mut pause = FIRST_PAUSE;
        let mut throttle_level = 0_u32;
        let mut all_clear = Agreement::default();
        loop {
            let verdict = match self.bounded(step()).await {
                Err(error) if error.fault == Fault::Deadline && last == Some(Verdict::Blocked) => {
                    if let Some(fault) = self.last_fault.take() {
                        say(format!("the last look did not finish: {fault}"));
                    }
                    return Ok(Verdict::Blocked);
                }
                outcome => outcome?,
            };
            self.last_fault.take();
            throttle_level = if self.throttled.take() {
                MOST_THROTTLE_LEVELS.min(throttle_level + 1)
            } else {
                throttle_level.saturating_sub(1)
            };
            all_clear.record(self.elapsed(), (verdict == Verdict::Clear).then_some(()));
            let next_pause = match verdict {
                Verdict::Settled => return Ok(verdict),
                Verdict::Clear if all_clear.confirms(&()) => return Ok(verdict),
                Verdict::Blocked if self.timeout().is_zero() => return Ok(verdict),
                Verdict::Clear => CONFIRMATION_PAUSE,
                Verdict::Blocked => jitter(pause * 2_u32.pow(throttle_level)),
            };
            last = Some(verdict);
            pause = STEADY_PAUSE.min(pause * 2);
            sleep_until(self.deadline().min(Instant::now() + next_pause)).await;
            if Instant::now() >= self.deadline() {
                return if verdict == Verdict::Blocked {
                    Ok(verdict)
                } else {
                    Err(self.out_of_time())
                };
            }
        }
    }

    /// Reads again for a short while until `accept` is content, then returns what it saw last.
    pub async fn settle<T>(
        &self,
        period: Duration,
        read: impl AsyncFn() -> Result<T>,
        accept: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let end = Instant::now() + period;
        let mut pause = FIRST_PAUSE;
        loop {
            let seen = read().await?;
            if accept(&seen) || Instant::now() >= end || Instant::now() + STEADY_PAUSE * 2 >= self.deadline() {
                return Ok(seen);
            }
            sleep(jitter(pause)).await;
            pause = STEADY_PAUSE.min(pause * 2);
        }
    }
}

/// Keeps helpers that Terraform started together from polling in step.
fn jitter(pause: Duration) -> Duration {
    pause.mul_f64(0.8 + 0.4 * fastrand::f64())
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    async fn admit() -> Result<()> {
        Ok(())
    }

    #[tokio::test(start_paused = true)]
    async fn one_clear_reading_is_not_enough() {
        let mut steps = [Clear, Blocked, Clear, Clear, Blocked].into_iter();
        let verdict = Waiter::new(MINUTE)
            .until_clear(async || Ok(steps.next().unwrap()))
            .await;
        assert_eq!((verdict.unwrap(), steps.len()), (Clear, 1));
    }

    #[tokio::test(start_paused = true)]
    async fn a_hung_reading_ends_at_the_deadline_and_is_not_clear() {
        let waiter = Waiter::new(MINUTE);
        let mut steps = 0;
        let hang_after_one = async || {
            steps += 1;
            if steps == 1 {
                Ok(Clear)
            } else {
                std::future::pending().await
            }
        };
        assert_eq!(
            waiter.until_clear(hang_after_one).await.unwrap_err().fault,
            Fault::Deadline
        );
        assert_eq!(waiter.started.elapsed(), MINUTE);
    }

    #[tokio::test(start_paused = true)]
    async fn polls_about_once_a_second_and_slower_when_throttled() {
        for (throttled, expected) in [(false, 50..=78), (true, 7..=14)] {
            let waiter = Waiter::new(MINUTE);
            let mut steps = 0;
            let blocked = async || {
                steps += 1;
                waiter.throttled.set(throttled);
                Ok(Blocked)
            };
            assert_eq!(waiter.until_clear(blocked).await.unwrap(), Blocked);
            assert!(expected.contains(&steps), "{steps} steps");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_side_read_that_keeps_failing_gives_up_within_seconds() {
        let waiter = Waiter::new(MINUTE);
        let failing = async || -> Result<()> { Err(Error::new(Fault::Passing, "500")) };
        assert_eq!(
            impatiently(waiter.retry("x", admit, failing)).await.unwrap_err().fault,
            Fault::Passing
        );
        assert!(waiter.elapsed() <= SIDE_PATIENCE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_answer_is_awaited_until_the_deadline_and_a_failing_call_is_not() {
        let ten_minutes = MINUTE * 10;
        // How long each attempt takes and whether it fails; then the fault, and the most time that may pass.
        for (seconds, fails, fault, at_most) in [
            (11, false, None, Duration::from_secs(12)),
            (3600, false, Some(Fault::Deadline), ten_minutes + STEADY_PAUSE),
            (0, true, Some(Fault::Passing), SIDE_PATIENCE),
        ] {
            let waiter = Waiter::new(ten_minutes).quiet();
            let attempt = async || -> Result<()> {
                sleep(Duration::from_secs(seconds)).await;
                if fails {
                    Err(Error::new(Fault::Passing, "500"))
                } else {
                    Ok(())
                }
            };
            let outcome = awaiting_slow_answers(impatiently(waiter.retry("x", admit, attempt))).await;
            assert_eq!(outcome.err().map(|error| error.fault), fault);
            assert!(waiter.elapsed() <= at_most, "{seconds} s");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn passing_faults_are_retried_and_a_denial_is_not() {
        let attempts = Cell::new(0);
        let attempt = async || -> Result<()> {
            attempts.set(attempts.get() + 1);
            match attempts.get() {
                1 => std::future::pending().await,
                2 => Err(Error::new(Fault::Throttled, "slow down")),
                _ => Err(Error::new(Fault::Denied("ec2:X".into()), "no")),
            }
        };
        let error = Waiter::new(MINUTE).retry("x", admit, attempt).await.unwrap_err();
        assert_eq!((error.fault, attempts.get()), (Fault::Denied("ec2:X".into()), 3));
    }
}
