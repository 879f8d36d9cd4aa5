//! Seeded text with the texture of chat: sentences, figures, quotes, lists. It comes out escaped for JSON.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

const ENGLISH: &str = "the the the a a of of to to and and in is it you that for on with as we can your this be \
    order invoice refund delivery account address warehouse schedule meeting train ticket hotel budget report \
    customer supplier contract password token key release server database query index backup window morning \
    tomorrow week Friday Berlin Shenzhen café prefer remember change cancel check confirm compare explain send \
    arrive late early cheaper faster vegetarian allergic daughter colleague project deadline because although";
const CHINESE: &str = "的 的 的 了 了 是 在 我 你 我们 可以 这个 如果 因为 所以 但是 已经 需要 订单 发票 退款 \
    快递 账户 地址 仓库 日程 会议 高铁 车票 酒店 预算 报告 客户 供应商 合同 密码 版本 服务器 数据库 查询 索引 备份 \
    明天 上午 下周 周五 北京 深圳 咖啡 喜欢 记得 修改 取消 检查 确认 比较 解释 发送 到达 便宜 更快 素食 过敏 女儿 同事 API";

#[derive(Clone, Copy)]
pub enum Language {
    English,
    Chinese,
    Mixed,
}

impl Language {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            "mixed" => Some(Self::Mixed),
            _ => None,
        }
    }
}

pub struct Prose {
    pub rng: Rng,
    language: Language,
    chinese: bool,
    words: [Vec<&'static str>; 2],
}

impl Prose {
    pub fn new(language: Language, seed: u64) -> Self {
        let words = [ENGLISH, CHINESE].map(|words| words.split(' ').collect());
        Self { rng: Rng::with_seed(seed), language, chinese: false, words }
    }

    /// Picks the language of the text that follows.
    pub fn next_speaker(&mut self) {
        self.chinese = match self.language {
            Language::English => false,
            Language::Chinese => true,
            Language::Mixed => self.rng.bool(),
        };
    }

    /// The inside of a JSON string of roughly this many bytes.
    pub fn text(&mut self, bytes: Range<usize>) -> String {
        let length = self.rng.usize(bytes);
        let (space, stop) = if self.chinese { ("", "。") } else { (" ", ".") };
        let mut text = String::with_capacity(length + 32);
        text.push_str(self.word());
        while text.len() < length {
            let word = self.word();
            match self.rng.u8(..100) {
                0 => text.extend([stop, r"\n\n", word]),
                1 => text.extend([r"\n- **", word, "**"]),
                2 => text.extend([space, r#"\""#, word, r#"\""#]),
                3..6 => text.extend([space, &self.rng.u32(..100_000).to_string()]),
                6..13 => text.extend([stop, space, word]),
                _ => text.extend([space, word]),
            }
        }
        text + stop
    }

    pub fn uuid(&mut self) -> String {
        let millisecond = self.rng.i64(0..1 << 48);
        self.uuid_at(millisecond)
    }

    /// A UUIDv7, as Opik's SDKs make them.
    pub fn uuid_at(&mut self, millisecond: i64) -> String {
        let (high, low) = (millisecond >> 16, millisecond & 0xffff);
        let (a, b, c) = (self.rng.u16(..0x1000), self.rng.u16(0x8000..0xc000), self.rng.u64(..1 << 48));
        format!("{high:08x}-{low:04x}-7{a:03x}-{b:04x}-{c:012x}")
    }

    fn word(&mut self) -> &'static str {
        let words = &self.words[usize::from(self.chinese)];
        words[self.rng.usize(..words.len())]
    }
}

/// JSON as Python's `json.dumps` writes it by default.
pub fn escape_to_ascii(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len() * 2);
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(char::from(byte)),
            _ => write!(ascii, "\\u{unit:04x}").expect("a String takes any write"),
        }
    }
    ascii
}

pub fn instant(millisecond: i64) -> String {
    format!(
        "{:.6}",
        jiff::Timestamp::from_millisecond(millisecond).expect("workloads stay within a few decades")
    )
}
