//! An append-only file of lines: a CRC-32C in hex, a space, and an entry in JSON.

use anyhow::{Context, ensure};
use crc::{CRC_32_ISCSI, Crc, Table};
use serde::de::DeserializeOwned;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use tokio::sync::watch;

const FILE_NAME: &str = "journal";
static CHECKSUM: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISCSI);

pub struct Journal {
    path: PathBuf,
    file: File,
    /// Locked for as long as it is open.
    _directory: File,
}

impl Journal {
    /// Hands every entry to `replay`, and cuts off a last line that a crash left unfinished.
    pub fn open<T: DeserializeOwned>(dir: &Path, mut replay: impl FnMut(T)) -> anyhow::Result<Self> {
        fs::create_dir_all(dir)?;
        let directory = File::open(dir)?;
        match directory.try_lock() {
            Err(TryLockError::WouldBlock) => anyhow::bail!("another venue is using it"),
            other => other?,
        }
        let path = dir.join(FILE_NAME);
        let file = OpenOptions::new().read(true).append(true).create(true).open(&path)?;
        directory.sync_all()?;

        let mut reader = BufReader::with_capacity(1 << 20, &file);
        let (mut line, mut intact) = (Vec::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 {
            let Some(whole) = line.strip_suffix(b"\n") else {
                tracing::warn!(bytes = line.len(), "dropping the journal's unfinished last line");
                file.set_len(intact)?;
                break;
            };
            // A whole line may have been acknowledged, so skipping it would lose history unnoticed.
            replay(decode(whole).with_context(|| {
                format!("it is damaged at byte {intact}; restore it, or start on an empty directory")
            })?);
            intact += line.len() as u64;
            line.clear();
        }
        Ok(Self { path, file, _directory: directory })
    }

    /// Appends entries until their sender is dropped, and counts in `durable` those that are on disk.
    /// What arrives during one sync shares the next.
    pub fn write(
        mut self,
        entries: mpsc::Receiver<Vec<u8>>,
        durable: watch::Sender<u64>,
    ) -> anyhow::Result<()> {
        while let Ok(first) = entries.recv() {
            let group: Vec<_> = [first].into_iter().chain(entries.try_iter()).collect();
            self.commit(&group).with_context(|| format!("cannot write to {}", self.path.display()))?;
            durable.send_modify(|count| *count += group.len() as u64);
        }
        Ok(())
    }

    fn commit(&mut self, group: &[Vec<u8>]) -> io::Result<()> {
        let mut lines = Vec::new();
        for json in group {
            lines.extend_from_slice(prefix(json).as_bytes());
            lines.extend_from_slice(json);
            lines.push(b'\n');
        }
        self.file.write_all(&lines)?;
        self.file.sync_data()
    }
}

fn prefix(json: &[u8]) -> String {
    format!("{:08x} ", CHECKSUM.checksum(json))
}

fn decode<T: DeserializeOwned>(line: &[u8]) -> anyhow::Result<T> {
    let (stated, json) = line.split_at_checked("00000000 ".len()).context("a line is too short")?;
    ensure!(stated == prefix(json).as_bytes(), "a line does not match its checksum");
    Ok(serde_json::from_slice(json)?)
}
