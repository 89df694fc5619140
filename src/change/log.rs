//! Commits, their authors and their ancestry.

use anyhow::{Context, Result, bail};
use git2::{Mailmap, Oid, Revwalk, Signature};
use jiff::Timestamp;
use serde::Serialize;

use super::revisions::FETCH_ADVICE;
use super::{Change, Repo, State, decode, renames};

/// A walk by date ends after this many commits in a row that are too old, so one wrong clock hides nothing.
const OLD_COMMITS_IN_A_ROW: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommitId(Oid);

impl CommitId {
    pub fn short(self) -> String {
        super::revisions::short(self.0)
    }
}

impl std::fmt::Display for CommitId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Serialize for CommitId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Person {
    pub name: String,
    pub email: String,
}

impl std::fmt::Display for Person {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} <{}>", self.name, self.email)
    }
}

impl Person {
    /// What tells two people apart.
    pub fn key(&self) -> String {
        if self.email.is_empty() { &self.name } else { &self.email }.to_lowercase()
    }
}

pub struct Commit {
    pub id: CommitId,
    pub subject: String,
    /// When it was committed.
    pub time: Timestamp,
    /// The author, then the co-authors from the trailers.
    pub authors: Vec<Person>,
}

/// Which commits to list.
#[derive(Default)]
pub struct Query {
    /// A revision, `A..B` or `A...B`, as `git log` reads them.
    pub range: String,
    pub since: Option<Timestamp>,
    /// Parts of the name or address of an author or co-author. Empty means everyone.
    pub authors: Vec<String>,
    pub limit: Option<usize>,
    /// Follow first parents only, and keep merges, each of which then stands for its branch.
    pub first_parent: bool,
}

pub struct Log {
    pub tip: CommitId,
    /// Newest first.
    pub commits: Vec<CommitId>,
    /// How many merge commits were left out.
    pub merges: usize,
}

/// Reads commits on one thread.
pub struct Reader<'a> {
    repo: &'a Repo,
    mailmap: Option<Mailmap>,
}

/// Keeps libgit2's caches from growing with the number of commits read.
///
/// # Safety
///
/// No other thread may be using libgit2.
pub unsafe fn bound_caches() -> Result<()> {
    // SAFETY: the caller guarantees exclusive use.
    unsafe {
        git2::opts::set_cache_max_size(2 << 20)?;
        git2::opts::set_mwindow_size(1 << 20)?;
        git2::opts::set_mwindow_mapped_limit(16 << 20)?;
    }
    Ok(())
}

impl Reader<'_> {
    pub fn commit(&self, id: CommitId) -> Result<Commit> {
        let commit = self.repo.git()?.find_commit(id.0)?;
        Ok(Commit {
            id,
            subject: decode(commit.summary_bytes().unwrap_or_default()).into_owned(),
            time: Timestamp::from_second(commit.time().seconds()).unwrap_or_default(),
            authors: self.authors(&commit),
        })
    }

    fn authors(&self, commit: &git2::Commit) -> Vec<Person> {
        let mut people = vec![self.person(&commit.author())];
        // Squashed messages hold trailers in the middle, so any line counts.
        for line in decode(commit.message_bytes()).lines() {
            let person = co_author(line).map(|signature| self.person(&signature));
            people.extend(person.filter(|new| people.iter().all(|known| known.key() != new.key())));
        }
        people
    }

    fn person(&self, signature: &Signature) -> Person {
        let mapped = self.mailmap.as_ref().and_then(|mailmap| mailmap.resolve_signature(signature).ok());
        let text =
            |of: &Signature| Person { name: decode(of.name_bytes()).into(), email: decode(of.email_bytes()).into() };
        mapped.as_ref().map_or_else(|| text(signature), text)
    }
}

fn co_author(line: &str) -> Option<Signature<'static>> {
    let (_, person) = line.split_once(':').filter(|(key, _)| key.trim().eq_ignore_ascii_case("co-authored-by"))?;
    let (name, rest) = person.split_once('<')?;
    Signature::new(name.trim(), rest.split_once('>')?.0, &git2::Time::new(0, 0)).ok()
}

impl Repo {
    pub fn reader(&self) -> Reader<'_> {
        Reader { repo: self, mailmap: self.git().ok().and_then(|git| git.mailmap().ok()) }
    }

    pub fn log(&self, query: &Query) -> Result<Log> {
        let (mut walk, tip) = self.walk(&query.range)?;
        if query.first_parent {
            walk.simplify_first_parent()?;
        }
        let wanted: Vec<String> = query.authors.iter().map(|part| part.to_lowercase()).collect();
        let is_wanted = |person: &Person| wanted.iter().any(|part| person.to_string().to_lowercase().contains(part));
        let (git, reader) = (self.git()?, self.reader());
        let mut log = Log { tip, commits: Vec::new(), merges: 0 };
        let mut too_old = 0;
        for id in walk {
            if Some(log.commits.len()) == query.limit || too_old == OLD_COMMITS_IN_A_ROW {
                break;
            }
            let commit = id.and_then(|id| git.find_commit(id));
            let commit = commit.with_context(|| format!("cannot read the history. {FETCH_ADVICE}"))?;
            if query.since.is_some_and(|since| commit.time().seconds() < since.as_second()) {
                too_old += 1;
                continue;
            }
            too_old = 0;
            if !wanted.is_empty() && !reader.authors(&commit).iter().any(is_wanted) {
                continue;
            }
            if commit.parent_count() > 1 && !query.first_parent {
                log.merges += 1;
            } else {
                log.commits.push(CommitId(commit.id()));
            }
        }
        Ok(log)
    }

    fn walk(&self, range: &str) -> Result<(Revwalk<'_>, CommitId)> {
        let git = self.git()?;
        if git.head().is_err_and(|error| error.code() == git2::ErrorCode::UnbornBranch) && range == "HEAD" {
            bail!("there is no commit yet. `unhush check` judges uncommitted work");
        }
        let find = |revision: &str| self.commit_id(if revision.is_empty() { "HEAD" } else { revision });
        let mut walk = git.revwalk()?;
        let tip = if let Some((from, to)) = range.split_once("...") {
            let (from, to) = (find(from)?, find(to)?);
            walk.push(from.0)?;
            walk.hide(self.merge_base(&from.to_string(), &to.to_string())?.id())?;
            to
        } else if let Some((from, to)) = range.split_once("..") {
            walk.hide(find(from)?.0)?;
            find(to)?
        } else {
            find(range)?
        };
        walk.push(tip.0)?;
        Ok((walk, tip))
    }

    pub fn commit_id(&self, revision: &str) -> Result<CommitId> {
        Ok(CommitId(self.commit(revision)?.id()))
    }

    /// One commit against its first parent.
    pub fn change_of(&self, id: CommitId) -> Result<Change> {
        self.one_commit(&self.git()?.find_commit(id.0)?)
    }

    /// The files of a commit; no files for `None`.
    pub fn files_at(&self, id: Option<CommitId>) -> Result<State> {
        id.map_or_else(|| Ok(State::new(self, None)), |id| Ok(self.state_of(&self.git()?.find_commit(id.0)?)))
    }

    /// The parents that the commit names, also those that a shallow clone lacks.
    pub fn parents(&self, id: CommitId) -> Result<Vec<String>> {
        let commit = self.git()?.find_commit(id.0)?;
        let header = decode(commit.raw_header_bytes());
        Ok(header.lines().filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned).collect())
    }

    pub fn is_shallow(&self) -> bool {
        self.git().is_ok_and(git2::Repository::is_shallow)
    }

    /// Whether `ancestor` is `commit` or is known to come before it.
    pub fn is_ancestor(&self, ancestor: CommitId, commit: CommitId) -> bool {
        ancestor == commit || self.git().is_ok_and(|git| git.graph_descendant_of(commit.0, ancestor.0) == Ok(true))
    }

    /// The merge base. `None` if there is none, or if a shallow clone could be hiding a later one.
    pub fn certain_merge_base(&self, one: CommitId, other: CommitId) -> Result<Option<CommitId>> {
        let git = self.git()?;
        let Ok(base) = git.merge_base(one.0, other.0) else { return Ok(None) };
        if git.is_shallow() && base != one.0 && base != other.0 {
            let mut walk = git.revwalk()?;
            walk.push(one.0)?;
            walk.push(other.0)?;
            walk.hide(base)?;
            for id in walk {
                let id = id?;
                if git.find_commit(id)?.parent_count() < self.parents(CommitId(id))?.len() {
                    return Ok(None);
                }
            }
        }
        Ok(Some(CommitId(base)))
    }
}

impl State {
    /// The old and new path of each of these files that `later` holds under another name.
    pub fn renames(&self, paths: &[&str], later: &Self) -> Result<Vec<(String, String)>> {
        let mut files = self.differences(later)?;
        files.retain(|file| file.before.is_none() || paths.contains(&file.path()));
        let followed = renames::follow(files);
        Ok(followed.iter().filter_map(|file| Some((file.old_path()?.to_owned(), file.path().to_owned()))).collect())
    }
}
