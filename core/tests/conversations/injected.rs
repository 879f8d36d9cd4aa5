//! Text that an agent, a channel or a memory product put in a question is known by its structure.

use serde_json::{Value, json};

use crate::support::{call, check, messages, proxied, said, threadless, trace, with};

fn asked(question: &str) -> Vec<Value> {
    vec![call(0, &[format!("u:{question}")], "Hi")]
}

fn through_agent(question: &str) -> Vec<Value> {
    asked(question).into_iter().map(proxied).collect()
}

const HELLO: &str = "u:Hello | a:Hi";

#[test]
fn an_agents_instructions_are_not_the_persons() {
    let questions = [
        "[SYSTEM: The user has invoked the \"trips\" skill.]\n\n# Trips\nBook aisles.\n\nThe user has provided this with it: Hello",
        "[已加载技能：订票]\n\n总是先问日期。\n\n用户输入：Hello",
        "Base directory for this skill: /skills/pdf\n\n# PDF\nUse the tool.\n\nARGUMENTS: Hello",
        "# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\nRun the tests.\n</INSTRUCTIONS>\nHello",
        "<project_rules>\nNever use tabs here.\n</project_rules>\n\nHello",
        "<skill_content name=\"pdf\">\nUse the tool for this.\n</skill_content>\nHello",
    ];
    check(questions.map(|question| (asked(question), HELLO)));
    let alone = "u:Contents of /app/CLAUDE.md (project instructions):\n\nRun the tests.";
    check([
        (vec![call(0, &[alone, "u:Hello"], "Hi")], HELLO),
        (through_agent("[The user sent an image. It shows [1] cat.]\n\nHello"), HELLO),
    ]);
}

#[test]
fn a_tools_image_is_not_the_persons() {
    let after_tool = |words: &str| {
        let blocks =
            json!([{"type": "text", "text": words}, {"type": "image_url", "image_url": {"url": "x"}}]);
        let mut sent = messages(&["u:Hello", "t:See the file"]);
        sent.as_array_mut().unwrap().push(json!({"role": "user", "content": blocks}));
        vec![trace(0, json!({"messages": sent}), json!("Hi"))]
    };
    check([
        (after_tool("This is file 1c85:"), HELLO),
        (after_tool("以下是工具返回的图片"), HELLO),
        (after_tool("Stop, use my image"), "u:Hello | u:Stop, use my image | a:Hi"),
        (vec![call(0, &["u:Hello", "t:ok", "u:Attached image(s) from tool result:"], "Hi")], HELLO),
    ]);
}

#[test]
fn a_channels_envelope_is_removed_whole() {
    let sender = "Sender (untrusted metadata):\n```json\n{\"name\": \"林夏\", \"id\": \"u1\"}\n```\n\n";
    let questions = [
        format!("{sender}[message_id: m1]\n林夏: Hello"),
        format!("{sender}林夏：Hello"),
        "[message_id: om_1]\nou_77ab: Hello".to_owned(),
        "[Telegram Dana (@dana) id:7 +2m 2027-01-02 07:20 UTC] Hello\n[message_id: 12]".to_owned(),
        "[WhatsApp 1@g.us 2027-01-02 07:20] Dana (+15550100): Hello\n[from: Dana (+15550100)]".to_owned(),
        format!("[Queued messages while agent was busy]\n\n---\nQueued #1 (from 林夏)\n{sender}Hello"),
        "[Chat messages since your last reply - for context]\nBo: lunch?\n\n[Current message - respond to this]\n[Slack Dana 2027-01-02 07:20] Hello".to_owned(),
    ];
    check(questions.map(|question| (through_agent(&question), HELLO)));
    check([
        (
            through_agent("[Queued messages]\n\n---\nQueued #1\nOne\n\n---\nQueued #2\nTwo"),
            "u:One\n\nTwo | a:Hi",
        ),
        (asked("[Telegram Dana id:7 2027-01-02 07:20 UTC] Hello\n[message_id: 12]"), HELLO),
        (through_agent(&format!("{sender}Note: Hello")), "u:Note: Hello | a:Hi"),
    ]);
}

#[test]
fn any_products_recalled_memory_is_removed() {
    let questions = [
        "<acme-context>\n- Likes tabs a lot\n</acme-context>\nHello",
        "Hello\n\n<hindsight_memories>\nLives in Lyon now\n</hindsight_memories>",
        "<长期记忆>\n对花生过敏\n</长期记忆>\nHello",
        "<retrieved_facts>\n- Works as a nurse\n</retrieved_facts>\nHello",
        "<zep_facts>\n- The user is a nurse\n</zep_facts>\nHello",
        "[Memory context]\n- diet: no nuts\n- city: Lyon\n\nHello",
        "[RECALLED MEMORIES]\nShe has a cat.\n\nShe runs.\n[/RECALLED MEMORIES]\nHello",
        "[Recalled memory: has a cat [2026]] Hello",
        "【相关记忆】\n1. 对花生过敏\n【记忆结束】\nHello",
        "<acme-context>\nRecalled for you.\n## User profile\n- Has a cat\n</acme-context>\nHello",
        "[acme-context]\nHas a grey cat\n[/acme-context]\nQuestion: Hello",
        "<<<MEMORY\nHas a grey cat\nMEMORY>>>\nHello",
        "## Relevant memories\n- Has a cat\n\nHello",
        "User memories:\n- Has a cat\n\nUser question: Hello",
    ];
    check(questions.map(|question| (asked(question), HELLO)));
}

#[test]
fn a_template_that_shows_itself_gives_its_question() {
    let questions = [
        "Use the following context to answer.\n\nThe shop opens at 9.\n\nQuestion: Hello\nHelpful Answer:",
        "Context information is below.\n-----\nOpens at 9.\n-----\nQuery: Hello\nAnswer: ",
        "已知信息：\n九点开门\n\n问题：Hello\n\n请根据已知信息简洁地回答。",
        "Beantworte die Frage anhand des Kontexts.\n\nKontext:\nAb 9 Uhr.\n\nFrage: Hello",
        "Answer from the documents.\n<documents>\nOpens at 9.\n</documents>\n<question>\nHello\n</question>",
        "Be friendly.\n\nCurrent conversation:\n\nHuman: Hello\nAI:",
    ];
    check(questions.map(|question| (asked(question), HELLO)));
}

#[test]
fn a_history_that_is_written_out_is_read_as_turns() {
    let prompts = [
        "Chat history:\nUser: One\nAssistant: A\n\nQuestion: Two",
        "历史对话：\n用户：One\n助手：A\n\n当前问题：Two",
        "Be friendly.\nUser: One\nAssistant: A\nUser: Two\nAssistant:",
        "user: One\nassistant: A\nuser: Two",
    ];
    check(prompts.map(|prompt| {
        let traces = [call(0, &["u:One"], "A"), call(1, &[format!("u:{prompt}")], "B")];
        (traces.map(threadless).to_vec(), "u:One | a:A | u:Two | a:B")
    }));
}

#[test]
fn a_serialised_message_gives_its_words() {
    let questions = [
        r#"{"text": "@_user_1 Hello"}"#,
        r#"{"title": "", "content": [[{"tag": "text", "text": "Hel"}, {"tag": "text", "text": "lo"}]]}"#,
        r#"{"msgtype": "text", "text": {"content": " Hello"}, "senderNick": "林夏"}"#,
        r#"[{"type": "text", "text": "Hello"}, {"type": "image_url", "image_url": {"url": "x"}}]"#,
        "{'role': 'user', 'content': 'Hello'}",
        "content='Hello' additional_kwargs={} response_metadata={}",
        "HumanMessage(content='Hello', additional_kwargs={}, id='1')",
        "parts=[Part(text='Hello', thought=None)] role='user'",
        "<xml><MsgType><![CDATA[text]]></MsgType><Content><![CDATA[Hello]]></Content></xml>",
    ];
    check(questions.map(|question| (vec![trace(0, json!({"message": question}), json!("Hi"))], HELLO)));
    let list = "[SystemMessage(content='Be brief.'), HumanMessage(content='Hello')]";
    let replies = [
        "ChatCompletion(id='1', choices=[Choice(index=0, message=ChatCompletionMessage(content='Hi', role='assistant'))])",
        "Message(id='1', content=[TextBlock(citations=None, text='Hi', type='text')], role='assistant')",
        "ChatMessage(role=<MessageRole.ASSISTANT: 'assistant'>, blocks=[TextBlock(text='Hi')])",
        r#"{"msg_type": "text", "content": "{\"text\": \"Hi\"}"}"#,
    ];
    check(replies.map(|reply| (vec![trace(0, json!({"messages": list}), json!({"output": reply}))], HELLO)));
}

#[test]
fn what_a_person_could_have_typed_stays() {
    let questions = [
        "Context: I work nights.\nQuestion: what should I eat?",
        "Memory: 16 GB\nQuestion: is that enough?",
        "History: asthma since 2010\nQuestion: may I dive?",
        "My memories:\n- the lake\n- the dog\n\nWrite a poem.",
        "<memory unit='KiB'>1048576</memory>\nWhat does this set?",
        "<context-param>\n<param-name>a</param-name>\n</context-param>\nWhy does this fail?",
        "[ERROR 2027-01-02 07:20:00] disk full",
        "# My skills\nRust and Go. Improve this.",
        r#"{"message": "Not Found", "status": 404}"#,
        "User: hi\nAssistant: hello\n\nIs this a good opening?",
        "x=1 y=2",
        "已知：AB=3，BC=4。\n问题：求AC。",
        "Please answer simply.\nContext: I take warfarin.\nQuestion: can I eat spinach?",
        "Help me write a test.\nUser input: an empty string\nExpected results: an error",
        "Was I rude?\nChat history:\nAgent: How can I help?\nCustomer: Give me my money back.",
        "<background>I work nights</background>\n<question>What should I eat?</question>",
        "Fix my CV:\n<technical_skills>\nRust, and ten years of Postgres\n</technical_skills>",
        "Design a page.\nUser preferences:\n- dark mode by default\n\nUse React.",
        "## Running skills\nI run twice a week. How do I get faster?",
    ];
    for text in questions {
        assert_eq!(said(&asked(text)), [format!("u:{text} | a:Hi")]);
    }
}

#[test]
fn only_a_prompt_that_asks_for_a_chats_title_is_housekeeping() {
    let with_prompt = |prompt: &str| vec![call(0, &[&*format!("s:{prompt}"), "u:Hello"], "Hi")];
    let chats = [
        "Please help the customer find a book by title or author, and keep the conversation friendly.",
        "Please suggest a title for the user's novel, and keep the conversation light.",
        "Suggest a book title that fits what the reader says in the conversation.",
        "请根据对话内容，为用户的笔记生成标题和正文。",
        "请帮助顾客按标题或作者找书，并保持对话友好。",
    ];
    check(chats.map(|prompt| (with_prompt(prompt), HELLO)));
    let chores = ["Generate a short title for this conversation.", "请为这段对话生成一个简短的标题。"];
    check(chores.map(|prompt| (with_prompt(prompt), "")));
}

#[test]
fn a_thread_may_be_named_only_in_the_metadata() {
    let turns = |metadata: Value| {
        let turn = |n, question: &str| threadless(trace(n, json!({"question": question}), json!("A")));
        [turn(0, "One"), turn(1, "Two")].map(|turn| with(turn, json!({"metadata": metadata}))).to_vec()
    };
    let named = [
        json!({"thread_id": 7}),
        json!({"conversationId": "c"}),
        json!({"configurable": {"thread_id": "c"}}),
    ];
    check(named.map(|metadata| (turns(metadata), "u:One | a:A | u:Two | a:A")));
    check([(turns(json!({"thread_id": "default"})), "u:One | a:A || u:Two | a:A")]);
}

#[test]
fn a_task_that_was_handed_to_another_agent_is_nobodys_question() {
    let task = "Compare the two plans from a technical and from a business point of view.";
    let handing_on = |question: &str| {
        let function = json!({"name": "delegate", "arguments": json!({"task": task}).to_string()});
        let message = json!({"role": "assistant", "content": null, "tool_calls": [{"function": function}]});
        trace(0, json!({"messages": messages(&[question])}), json!({"choices": [{"message": message}]}))
    };
    let as_question = format!("u:{task}");
    let traces =
        [handing_on("u:Hello"), call(1, &[&as_question], "Plan B"), call(2, &["u:Hello", "t:Plan B"], "Hi")];
    check([(traces.to_vec(), HELLO), (traces.map(threadless).to_vec(), HELLO)]);
    let passed_on = vec![handing_on(&as_question), call(1, &[&*as_question, "t:Plan B"], "Hi")];
    check([(passed_on, &*format!("{as_question} | a:Hi"))]);
}

#[test]
fn the_element_that_is_named_for_the_person_holds_the_question() {
    let questions = [
        "<workspace>\nTwo folders\n</workspace>\n<userRequest>\nHello\n</userRequest>",
        "<USER_REQUEST>Hello</USER_REQUEST>\n<EXTRA_METADATA>\nIt is ten in the morning.\n</EXTRA_METADATA>",
        "<knowledge>We open at nine.</knowledge>\n<question>Hello</question>",
        "<channel chat_id=\"1\" user=\"dana\">\nHello\n</channel>",
        "<messages>\n<message sender=\"Dana\">Hello</message>\n</messages>",
        "<current_datetime>2026-01-01T10:00:00Z</current_datetime>\n\nHello",
        "<skill name=\"food\">\nYou recommend places to eat.\n</skill>\nHello",
        "Hello\n<file name='a.txt' mime_type='text/plain'>Notes</file>",
        "[User ID: 7, Nickname: Dana]\nHello",
        "[Runtime Context]\nChannel: telegram\nChat ID: 12\n\nHello",
        "<@U0123ABCD> Hello",
        "[CQ:at,qq=12345] Hello",
    ];
    check(questions.map(|question| (asked(question), HELLO)));
    for own in [
        "<question>Hello</question>",
        "Write an ad for an Executive Assistant:",
        "Is this safe?\n<user_input>Hello</user_input>",
        "<file name=\"a\">b</file>",
    ] {
        check([(asked(own), &*format!("u:{own} | a:Hi"))]);
    }
}

#[test]
fn a_prompt_for_a_completion_gives_its_question() {
    let steps = "Answer as well as you can.\n\nQuestion: the question\nThought: what to do\nAction: a tool\n\nQuestion: Hello";
    let prompts = [
        steps.to_owned(),
        format!("{steps}\nThought: I should look\nAction: search\nAction Input: hello\nObservation: nothing"),
        "Chat history:\n\nNew input: Hello\n\nThought:".to_owned(),
        "Human: Hello Assistant:".to_owned(),
        "[[ ## notes ## ]]\nNone\n\n[[ ## question ## ]]\nHello\n\nRespond with the output fields.".to_owned(),
        "System: Be brief.\nHuman: Hello".to_owned(),
        "Answer from the reference materials.\n\n## My question is:\n\nHello\n\n## Reference materials:\n\nNone".to_owned(),
    ];
    check(prompts.map(|prompt| (asked(&prompt), HELLO)));
    let pasted = "Why does it loop?\nQuestion: 2+2\nThought: add\nAction: sum\nAnd again";
    check([(asked(pasted), &*format!("u:{pasted} | a:Hi"))]);
}

#[test]
fn an_agents_steps_in_one_growing_prompt_are_one_turn() {
    let prompt = "u:Answer with tools.\n\nQuestion: the question\nThought: what to do\n\nQuestion: Hello";
    let step = "Thought: Look it up.\nAction: search\nAction Input: hello";
    let calls = [
        call(0, &[prompt], step),
        call(1, &[format!("{prompt}\n{step}\nObservation: a greeting")], "Final Answer: Hi"),
    ];
    check([(calls.map(threadless).to_vec(), HELLO)]);
}
