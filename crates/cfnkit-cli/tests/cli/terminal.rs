//! `cfnkit` on a pseudo-terminal.

use std::num::NonZero;
use std::time::Duration;

use pty_process::{Command, Pty, Size};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::CFNKIT;
use crate::account::Account;

const ROWS: NonZero<u16> = NonZero::new(100).unwrap();
const COLUMNS: NonZero<u16> = NonZero::new(200).unwrap();

pub struct Terminal {
    pty: Pty,
    child: Child,
    screen: vt100::Parser,
    /// Every byte, since what is erased later was still shown.
    shown: Vec<u8>,
}

impl Terminal {
    pub fn run(account: &Account, words: &str) -> Self {
        let (pty, pts) = pty_process::open().unwrap();
        pty.resize(Size::new(ROWS.get(), COLUMNS.get())).unwrap();
        let command = Command::new(CFNKIT).args(words.split_whitespace()).current_dir(&account.folder);
        let child = command.env_clear().envs(account.environment()).kill_on_drop(true).spawn(pts).unwrap();
        Self { pty, child, screen: vt100::Parser::new(ROWS, COLUMNS, 0), shown: Vec::new() }
    }

    pub fn screen(&self) -> String {
        self.screen.screen().contents()
    }

    /// Waits for the question that starts with `title`, and types `keys`.
    pub async fn answer(&mut self, title: &str, keys: &str) {
        self.wait_for(&format!("? {title}")).await;
        self.pty.write_all(keys.as_bytes()).await.unwrap();
    }

    pub async fn wait_for(&mut self, text: &str) {
        while !self.screen().contains(text) {
            assert!(self.read().await, "it ended without {text:?}:\n{}", self.screen());
        }
    }

    /// The exit code, and all that was ever shown.
    pub async fn end(mut self) -> (Option<i32>, String) {
        while self.read().await {}
        (self.child.wait().await.unwrap().code(), String::from_utf8_lossy(&self.shown).into())
    }

    async fn read(&mut self) -> bool {
        let mut bytes = [0; 4096];
        let read = tokio::time::timeout(Duration::from_secs(30), self.pty.read(&mut bytes)).await;
        // Once the other side has closed, reading is an error.
        let count = read.unwrap_or_else(|_| panic!("it is stuck at:\n{}", self.screen())).unwrap_or(0);
        self.screen.process(&bytes[..count]);
        self.shown.extend(&bytes[..count]);
        count > 0
    }
}
