//! Who is meant by an id: the names that traces give that person, and the users that they are in a store.

use std::collections::BTreeSet;

use crate::checkpoint::{Alias, SentPerson};

pub(super) struct Aliases {
    pub users: BTreeSet<String>,
    names: BTreeSet<String>,
    /// The agents that imports gave them for their own, some of which others may have used since.
    pub agents: BTreeSet<String>,
    /// The users who got some of their words, and are not theirs alone.
    pub other_users: BTreeSet<String>,
}

impl Aliases {
    /// `id` may be either a name or a user. Where it is one person's name and another's user, it is the user.
    pub fn of(id: &str, sent: &[SentPerson<'_>]) -> Self {
        let names_under = |user: &str| -> BTreeSet<&str> {
            sent.iter().filter(|one| one.scope.user_id == user).map(|one| one.name.trim()).collect()
        };
        let own = names_under(id);
        let by_name = || sent.iter().filter(|one| one.name.trim() == id);
        let is_name = own.is_empty() || own.contains(id) || by_name().next().is_none();
        let (mut users, mut names) = (BTreeSet::from([id.to_owned()]), BTreeSet::new());
        if is_name {
            names.insert(id.to_owned());
            // Only the last one, since an id map may have been corrected.
            let last = by_name().filter(|one| one.has_own_user).max_by_key(|one| one.task);
            let mapped = last.map(|one| &one.scope.user_id).filter(|user| names_under(user).len() == 1);
            users.extend(mapped.cloned());
        }
        let is_theirs = |one: &&SentPerson<'_>| users.contains(&one.scope.user_id);
        // Several people who were put under one user are not that user.
        let named = sent.iter().filter(is_theirs).filter(|one| one.has_own_user || own.len() == 1);
        names.extend(named.map(|one| one.name.trim().to_owned()));
        let agents = sent.iter().filter(is_theirs).filter(|one| one.has_own_agent);
        let others = sent.iter().filter(|one| names.contains(one.name.trim()) && !is_theirs(one));
        Self {
            agents: agents.map(|one| one.scope.agent_id.clone()).collect(),
            other_users: others.map(|one| one.scope.user_id.clone()).collect(),
            users,
            names,
        }
    }

    pub fn hashes(&self) -> Vec<u64> {
        let users = self.users.iter().map(|id| Alias::User(id));
        users.chain(self.names.iter().map(|id| Alias::Name(id))).map(Alias::hash).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stores::Scope;

    /// The users, the names and the other users, after imports that sent these names to these users.
    fn meant(id: &str, has_own_user: bool, pairs: &[(&str, &str)]) -> [String; 3] {
        let scopes =
            Vec::from_iter(pairs.iter().map(|pair| Scope { user_id: pair.1.into(), ..Scope::default() }));
        let sent = pairs.iter().zip(&scopes).zip(0..);
        let sent = sent.map(|(((name, _), scope), task)| SentPerson {
            name,
            scope,
            task,
            has_own_user,
            has_own_agent: false,
        });
        let Aliases { users, names, other_users, .. } = Aliases::of(id, &Vec::from_iter(sent));
        [users, names, other_users].map(|ids| Vec::from_iter(ids).join(" "))
    }

    #[test]
    fn a_mapped_person_is_known_by_either_id() {
        let map = [("ann", "u1"), ("bo", "u2")];
        assert_eq!(meant("ann", true, &map), ["ann u1", "ann", ""]);
        assert_eq!(meant("u1", true, &map), ["u1", "ann u1", ""]);
    }

    #[test]
    fn an_id_that_is_one_persons_name_and_anothers_user_means_the_user() {
        assert_eq!(meant("12", true, &[("12", "7"), ("5", "12")]), ["12", "5", ""]);
    }

    #[test]
    fn a_user_that_is_not_theirs_alone_is_only_named() {
        assert_eq!(meant("ann", false, &[("ann", "desk")]), ["ann", "ann", "desk"]);
        assert_eq!(meant("ann", true, &[("ann", "u1"), ("bo", "u1")]), ["ann", "ann", "u1"]);
        assert_eq!(meant("ann", true, &[("ann", "wrong"), ("ann", "u1")]), ["ann u1", "ann", "wrong"]);
        assert_eq!(meant("desk", false, &[("ann", "desk"), ("bo", "desk")]), ["desk", "desk", ""]);
    }
}
