//! Ctrl-C and its kin, for a command that has files to remove and a child to stop before it ends.

use std::time::Duration;

use tokio::process::Child;
use tokio::time::timeout;
use unmoor_core::base::error::{Error, Result};

/// Terraform needs a moment to release its lock, and a second signal makes it leave without doing so.
const TIME_TO_STOP: Duration = Duration::from_secs(15);

/// From the time it is made, a signal no longer ends the process, but waits here to be taken.
pub struct Interrupts {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 3],
    #[cfg(windows)]
    ctrl_c: tokio::signal::windows::CtrlC,
}

impl Interrupts {
    pub fn catch() -> Result<Self> {
        Self::listen().map_err(|error| Error::failed(format!("cannot listen for signals: {error}")))
    }

    #[cfg(unix)]
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let interrupt = signal(SignalKind::interrupt())?;
        let terminate = signal(SignalKind::terminate())?;
        Ok(Self {
            signals: [interrupt, terminate, signal(SignalKind::hangup())?],
        })
    }

    #[cfg(windows)]
    fn listen() -> std::io::Result<Self> {
        Ok(Self {
            ctrl_c: tokio::signal::windows::ctrl_c()?,
        })
    }

    /// Returns whether it was Ctrl-C, which a terminal sends to the child as well.
    async fn next(&mut self) -> bool {
        #[cfg(unix)]
        return futures::future::select_all(self.signals.iter_mut().map(|signal| Box::pin(signal.recv())))
            .await
            .1
            == 0;
        #[cfg(windows)]
        return self.ctrl_c.recv().await.is_some();
    }

    /// Fails if a signal came while nothing was waiting for one.
    pub async fn check(&mut self) -> Result<()> {
        timeout(Duration::from_millis(1), self.next())
            .await
            .map_or(Ok(()), |_| Err(interrupted()))
    }

    /// Returns whether the child succeeded. After a signal it stops the child, gently first, and fails.
    pub async fn wait_for(&mut self, mut child: Child) -> Result<bool> {
        let child_has_it = tokio::select! {
            biased;
            child_has_it = self.next() => child_has_it,
            status = child.wait() => return Ok(status.is_ok_and(|status| status.success())),
        };
        if !child_has_it || timeout(TIME_TO_STOP, child.wait()).await.is_err() {
            #[cfg(unix)]
            if let Some(pid) = child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
                let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
            }
            if timeout(TIME_TO_STOP * 2, child.wait()).await.is_err() {
                let _ = child.kill().await;
            }
        }
        Err(interrupted())
    }
}

fn interrupted() -> Error {
    Error::failed("interrupted").hint("nothing was written, and nothing is left behind; run it again")
}
