//! What Linux says of this process.

#![cfg(target_os = "linux")]

use std::time::Duration;

/// The states of the runtimes' threads.
pub fn threads() -> Vec<char> {
    let tasks = std::fs::read_dir("/proc/self/task").unwrap();
    let stats =
        tasks.filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("stat")).ok());
    let ours = stats.filter(|stat| stat.contains("(spe-") || stat.contains("(dma-engine"));
    ours.filter_map(|stat| stat.rsplit(") ").next()?.chars().next()).collect()
}

/// A thread that was joined may be listed a moment longer.
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let tries = (0..10_000).map(|_| std::thread::sleep(Duration::from_millis(1)));
    assert!(tries.into_iter().any(|()| holds()), "{what}: {:?}", threads());
}

/// The number in a line of the process's status.
pub fn status(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}
