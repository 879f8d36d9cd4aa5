//! The people, their agents, and the truth about what was said.

use std::ops::Range;

use fastrand::Rng;
use memferry_tests::simulated::START;

pub const PEOPLE: [&str; 3] = ["ann", "bob", "cy"];
pub const AGENTS: [&str; 2] = ["helper", "coach"];
pub const DAYS: usize = 30;
pub const DAY_MS: i64 = 86_400_000;
pub const REPLY_MS: i64 = 2000;
pub const WHOLE_HISTORY: usize = 100;
/// A whole turn that is said again and again.
pub const GREETING: [&str; 2] = ["Good morning", "Morning!"];
/// The turn with which every chat opens, in some teams.
pub const OPENING: [&str; 2] = ["Hi", "Hello! This is the help desk. What can I do for you today?"];
const MINUTE_MS: i64 = 60_000;

/// An index into [`Team::sayings`].
pub type SayingId = usize;

/// One message or one memory. Another with the same text is another saying.
pub struct Saying {
    pub chat: usize,
    pub role: &'static str,
    pub text: String,
    pub said_at: i64,
    /// The other half of its turn.
    pub partner: Option<SayingId>,
}

pub struct Turn {
    pub trace_id: String,
    pub day: usize,
    pub question: SayingId,
    pub reply: SayingId,
    /// The bot wrote it to the first store itself.
    pub is_live: bool,
}

pub struct Chat {
    /// `None` if its traces do not say.
    pub person: Option<&'static str>,
    pub agent: &'static str,
    /// The day from which its traces, old ones too, have a thread id.
    pub has_thread_from: Option<usize>,
    /// Its traces have a ticket in their metadata, which can stand in for a thread id.
    pub has_ticket: bool,
    /// How many earlier turns each trace resends.
    pub window: usize,
    pub turns: Vec<Turn>,
    /// What is known of this person, as lines of a file of memories. Such a chat has no turns.
    pub facts: Vec<SayingId>,
}

pub struct Team {
    pub agents: &'static [&'static str],
    pub chats: Vec<Chat>,
    pub sayings: Vec<Saying>,
    /// People have other ids in the store than in the traces.
    pub maps_ids: bool,
    pub has_agent_per_person: bool,
    opens_alike: bool,
}

impl Team {
    pub fn new(rng: &mut Rng, opens_alike: bool) -> Self {
        let mut team = Self {
            agents: &AGENTS[..rng.usize(1..=2)],
            chats: Vec::new(),
            sayings: Vec::new(),
            maps_ids: rng.u8(..3) == 0,
            has_agent_per_person: rng.u8(..3) == 0,
            opens_alike,
        };
        (0..rng.usize(3..=6)).for_each(|_| team.add_chat(rng));
        PEOPLE[..2].iter().for_each(|person| team.add_facts(rng, person));
        team
    }

    pub fn user_id(&self, person: &str) -> String {
        if self.maps_ids { format!("u-{person}") } else { person.to_owned() }
    }

    /// The agent and user ids under which this person's words belong.
    pub fn home(&self, agent: &str, person: &str) -> (String, String) {
        let user = self.user_id(person);
        (if self.has_agent_per_person { format!("{agent}-{user}") } else { agent.to_owned() }, user)
    }

    pub fn home_of(&self, saying: SayingId) -> Option<(String, String)> {
        let chat = self.chat_of(saying);
        Some(self.home(chat.agent, chat.person?))
    }

    pub fn chat_of(&self, saying: SayingId) -> &Chat {
        &self.chats[self.sayings[saying].chat]
    }

    pub fn describe(&self) -> Vec<String> {
        let line = |(number, chat): (usize, &Chat)| {
            let Chat { person, agent, has_thread_from, window, .. } = chat;
            let text = |saying: SayingId| &self.sayings[saying].text;
            let turns = chat
                .turns
                .iter()
                .map(|turn| format!("day {}: {} {}", turn.day, text(turn.question), text(turn.reply)));
            let turns = turns.collect::<Vec<_>>().join(" | ");
            format!(
                "chat {number} of {person:?} with {agent}, thread from {has_thread_from:?}, window {window}: {turns}"
            )
        };
        self.chats.iter().enumerate().filter(|(_, chat)| !chat.turns.is_empty()).map(line).collect()
    }

    fn add_chat(&mut self, rng: &mut Rng) {
        let (number, window) = (self.chats.len(), rng.choice([0, 0, 1, 1, 2, 3, WHOLE_HISTORY]).unwrap());
        let person = rng
            .choice([PEOPLE[0], PEOPLE[0], PEOPLE[0], PEOPLE[1], PEOPLE[1], PEOPLE[2]])
            .filter(|_| rng.u8(..12) > 0);
        let has_thread_from = [Some(0), Some(0), None, None, Some(rng.usize(1..DAYS))];
        let has_thread_from = rng.choice(has_thread_from).unwrap();
        let is_always_threaded = has_thread_from == Some(0);
        // The bot may begin to write partway through, and stop again.
        let live = match is_always_threaded && person.is_some() && rng.u8(..3) == 0 {
            true => rng.usize(..3)..rng.usize(3..10),
            false => Range::default(),
        };
        let (mut day, mut in_day, mut turns) = (rng.usize(..DAYS / 2), 0, Vec::new());
        for turn in 0..rng.usize(1..=8) {
            let said_at = START
                + day as i64 * DAY_MS
                + number as i64 * 60 * MINUTE_MS
                + in_day * 20_000
                + rng.i64(0..5000);
            let mut texts = ["Q", "A"].map(|half| format!("{half}{number}.{turn} {}", words(rng)));
            // Reading joins traces with no thread by their histories, so there a whole turn must not recur. Nor does
            // one open a live session: a bot with another clock is known by its first turn alone.
            let may_recur = (window == 0 || is_always_threaded) && (live.is_empty() || turn != live.start);
            // Nor does it follow itself in a history, which would not show how far it has moved on.
            let follows_itself =
                window > 0 && turn > 0 && self.sayings[self.sayings.len() - 2].text == GREETING[0];
            match rng.u8(..10) {
                _ if turn == 0 && self.opens_alike && live.is_empty() => texts = OPENING.map(String::from),
                0 | 1 if may_recur && !follows_itself => texts = GREETING.map(String::from),
                2 | 3 => texts[0] = "yes".into(),
                4 => texts[1] = "ok".into(),
                5 if window == 0 => texts[0] = "What will the weather be like here tomorrow morning?".into(),
                _ => {}
            }
            let (question, [asked, answered]) = (self.sayings.len(), texts);
            self.sayings.extend([
                Saying { chat: number, role: "user", text: asked, said_at, partner: Some(question + 1) },
                Saying {
                    chat: number,
                    role: "assistant",
                    text: answered,
                    said_at: said_at + REPLY_MS,
                    partner: Some(question),
                },
            ]);
            let trace_id =
                format!("{:08x}-{:04x}-7000-8000-{question:012x}", said_at >> 16, said_at & 0xffff);
            turns.push(Turn { trace_id, day, question, reply: question + 1, is_live: live.contains(&turn) });
            let next_day = (day + rng.choice([0, 0, 1, 2, 4]).unwrap()).min(DAYS - 1);
            (day, in_day) = (next_day, if next_day == day { in_day + 1 } else { 0 });
        }
        let (agent, has_ticket) = (*rng.choice(self.agents).unwrap(), rng.u8(..3) == 0);
        self.chats.push(Chat {
            person,
            agent,
            has_thread_from,
            has_ticket,
            window,
            turns,
            facts: Vec::new(),
        });
    }

    fn add_facts(&mut self, rng: &mut Rng, person: &'static str) {
        let (chat, first) = (self.chats.len(), self.sayings.len());
        for fact in 0..rng.i64(1..=4) {
            let text =
                if rng.u8(..3) == 0 { "Likes tea.".into() } else { format!("Fact {fact} about {person}.") };
            let said_at = START - (fact + 1) * DAY_MS;
            self.sayings.push(Saying { chat, role: "user", text, said_at, partner: None });
        }
        self.chats.push(Chat {
            person: Some(person),
            agent: AGENTS[0],
            has_thread_from: None,
            has_ticket: false,
            window: 0,
            turns: Vec::new(),
            facts: (first..self.sayings.len()).collect(),
        });
    }
}

/// Unlike any others, or reading would take one reply for a rewording of another.
fn words(rng: &mut Rng) -> String {
    (1..42).map(|at| if at % 7 == 0 { ' ' } else { rng.lowercase() }).collect()
}
