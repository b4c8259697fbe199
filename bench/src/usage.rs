//! What a running process has used so far, as Linux counts it.

use std::time::Duration;

use anyhow::{Context, Result};

/// User and system time, of threads that have ended too. `/proc` has that only in steps of 10 ms.
#[cfg(target_os = "linux")]
pub fn cpu_time(pid: u32) -> Result<Duration> {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid.try_into()?))?;
    Ok(Duration::from(clock.now()?) + children_cpu_time(pid)?)
}

/// The time of the child processes that have ended, such as the AWS CLI.
#[cfg(target_os = "linux")]
fn children_cpu_time(pid: u32) -> Result<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(')').context("the process has no name")?;
    // These are the fields `cutime` and `cstime`, in ticks of 10 ms.
    let ticks = after_name.split_whitespace().skip(13).take(2).map(str::parse::<u64>);
    Ok(Duration::from_millis(10 * ticks.sum::<Result<u64, _>>()?))
}

#[cfg(not(target_os = "linux"))]
pub fn cpu_time(_: u32) -> Result<Duration> {
    anyhow::bail!("the benchmark runs only on Linux")
}

/// The highest resident set size.
pub fn peak_megabytes(pid: u32) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the process has no peak memory figure")?.trim().parse::<f64>()? / 1024.0)
}
