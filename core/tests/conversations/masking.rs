//! Secrets are masked whole, personal data on request, and talk about either is left alone.

use memferry_core::conversation::{Mask, Options, Reason, Role};
use memferry_core::extract::{Dialect, clean};

use crate::support::{call, collect, told};

/// In each text, `«…»` is what must be masked.
#[track_caller]
fn check(texts: &[&str], options: &Options) {
    let masked = |text: &str| clean(text, Role::User, Dialect::Plain, options).text.into_owned();
    let wrong = texts.iter().filter_map(|text| {
        let parts = || text.split(['«', '»']);
        let expected: String =
            parts().enumerate().map(|(at, part)| if at % 2 == 1 { "[REDACTED]" } else { part }).collect();
        let found = masked(&parts().collect::<String>());
        (found != expected || masked(&found) != found).then(|| format!("{text}\n  found {found}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn passwords_are_masked_in_sentences_and_settings() {
    let texts = [
        "my password is «Plum7-kettle», keep it safe",
        "My password is «sunshine».",
        "The password for the guest wifi is «correct-horse-battery».",
        "I changed my password to «n3w&Better!» today",
        "«hunter22» is my password",
        "my PIN is «4821»",
        "Пароль: «Qwerty123»",
        "my pw is «Hunter22»",
        "user admin, pass «Adm1n#22x»",
        "mysql -u root -p«S3cret99» shop",
        "sshpass -p «S3cret99» ssh -p 2222 host",
        "redis-cli -h cache -a «S3cret99» ping",
        "CREATE USER 'app'@'%' IDENTIFIED BY '«opensesame»';",
        "alter user root identified with mysql_native_password by '«S3cret99»'",
        r#"requests.get(url, auth=("ana", "«opensesame»"))"#,
        "auth = HTTPBasicAuth('ana', '«S3cret99»')",
        "Mein Kennwort lautet «Sommer2024!x» und mijn wachtwoord is «Zomer2024»",
        "curl -uadmin:«s3cret» https://example.test",
        "密码是«Abc@1234»，别告诉别人",
        "wifi密码改成了 «88886666»",
        "密码«qwe12345»",
        "Mein Passwort ist «Geheim2024»",
        "mi contraseña es «Año2024x»",
        "パスワードは«abcd1234»です",
        "**Password:** «s3cret/x+y»",
        "DB_PASS=«letmein»",
        "Password:\n«Abc12345»",
        "**Password:** \r\n\r\n«Abc12345»\r\nThanks",
        "«Zx9!kk22»",
        "use «Winter2026» as the password",
        "my passphrase is \"«correct horse battery staple»\"",
        "密码是«１２３４５６»，第２次改了",
        "| password | «Abc12345» |",
        "Server=db;Uid=sa;Pwd=«a1;b&c»;Database=shop",
        r#"{\"password\": \"«two words»\"}"#,
        "<password>«Tr0ub4dor»</password>",
        r#"<add key="DbPassword" value="«x9y8z7»"/>"#,
        "mysql --password «t0psecret»",
        "curl -u admin:«opensesame» https://example.test",
        "https://example.test/?password=«p4ssw0rd»&next=home",
        "postgres://app:«a/b@c1»@db:5432/shop",
        "DB_PASSWORD=«super_secret»\nPOSTGRES_PASSWORD: «mysecretpassword»",
        "- name: DB_PASSWORD\n  value: «Xy12abcd»",
        r#"<Password type="text">«abc123xyz»</Password>"#,
        "my PIN code is «4821», and my new password will be «Summer2026!»",
        "登录密码，是«Qq778899»",
        "username: bob, pass: «Hunter22»",
        "my password is «it's4Me!»",
    ];
    check(&texts, &Options::default());
}

#[test]
fn keys_cookies_and_webhooks_are_masked_whole() {
    let texts = [
        "Bearer «ab1+cdef/ghijk2&lmnop==»",
        "client_secret: «ab1&cd+efgh/ijklmn9»",
        "JWT_SECRET=«supersecret»",
        "client_secret=«abcDEFghiJKLmnoPQRstuVWX»",
        "Authorization: Basic «YWRtaW46cGFzcw==»",
        "my token is «abc1/defg+hijk/lmn2»",
        "AK: «QWERTY1234ASDFGH5678» SK是«aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6kL9n»",
        "ops,«QWERTY1234ASDFGH5678»,«aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6kL9n»",
        "-H 'Cookie: «sid=abc123def; theme=dark»' -v",
        "curl -b \"«session=abc123def»\" example.test",
        "post to «https://hooks.chat.test/services/T01/B02/a1b2c3d4e5f6g7h8i9j0».",
        "«https://open.chat.test/bot/v2/hook/0a1b2c3d-1111-2222-3333-444455556666» 是群机器人",
        "«https://oapi.chat.test/robot/send?access_token=a1b2c3d4e5f6a7b8c9d0»",
        "«hooks.chat.test/services/T01/B02/a1b2c3d4e5f6g7h8i9j0»",
        // As the first release left them.
        "password=«[REDACTED]&rest»",
    ];
    check(&texts, &Options::default());
}

#[test]
fn cards_and_id_numbers_are_masked_if_they_pass_their_checks() {
    let texts = [
        "card «4111 1111 1111 1111» 12/29",
        "«378282246310005» is my Amex",
        "卡号«6200-0000-0000-0005»",
        "身份证«11010519491231002X»。",
        "第１张：身份证«１１０１０５１９４９１２３１００２Ｘ»，卡号«４１１１\u{3000}１１１１\u{3000}１１１１\u{3000}１１１１»。",
        "CPF «529.982.247-25», DNI «12345678Z»",
        "4111 1111 1111 1112 and 110105194912310021 and 9111111111111110",
        "order 4111111111111111",
        "Pay for the order with «5555555555554444»",
        "订单号：4111111111111111",
        "pi is 0.4111111111111111x",
    ];
    check(&texts, &Options::default());
}

#[test]
fn ids_with_a_letter_or_a_name_and_signed_addresses_are_masked() {
    let texts = [
        "card «4111\u{a0}1111\u{a0}1111\u{a0}1111»",
        "NIE «X1234567L», not X1234567A",
        "身分證 «A123456789», not A123456788",
        "CPF «52998224725»",
        "Aadhaar «2341 2341 2346», not Aadhaar 2341 2341 2347",
        "https://example.test/a?sv=1&sig=«AbC123dEf456%2BgHi789jKl012%3D»",
        "parcel 52998224725 and 2341 2341 2346",
        "docker run mysql -p3306:3306, then mkdir -p Data2024",
        "my ski pass is 2024-25, and I pass Exam1",
    ];
    check(&texts, &Options::default());
}

#[test]
fn talk_about_secrets_stays() {
    let texts = [
        "My password is too weak",
        "the password is incorrect.",
        "My password was compromised!",
        "The password is 12 characters long",
        "My password manager is 1Password",
        "密码是什么？密码是6位数字，密码长度是8-16位",
        "password = get_password(user)",
        "connect(password=password, host=host)",
        "password: ${DB_PASSWORD}",
        "Password: ********",
        "Order#A1234b",
        "iPhone15Pro",
        "use sha256 as the password hash",
        "密码是６位数字",
        "Boarding pass: LH1234",
        "PWD=/home/ana1",
        "docker run -u 1000:1000 app",
        "redis-cli ping; ls -a Data2024",
        "each user is identified by 'email1'",
        "CREATE USER app IDENTIFIED BY 'password'",
        "auth=(user, secret), auth=load(path), name='ana1'",
        "cookie: chocolate",
        "See https://docs.example.test/webhooks/getting-started-2024",
        "Send the password to ana@example.test",
        "密码忘了iPhone15怎么解锁",
        "DB_PASSWORD = secret_name",
        "DB_PASSWORD=settings.password\nSORT_KEY=created_at\nUSE_PASSWORD=false",
        "token = getAccessTokenFromStorage",
        "the spinning top is 1234 mm",
        "Write to ana@example.test or call +44 20 7946 0958",
    ];
    check(&texts, &Options::default());
}

fn masking(masks: &[&str]) -> Options {
    Options { mask: masks.iter().map(|mask| mask.parse().unwrap()).collect(), ..Options::default() }
}

#[test]
fn contacts_and_patterns_are_masked_on_request() {
    let texts = [
        "Write to «ana.b+x@mail.example.test». Not logo@2x.png",
        "邮箱«lin@example.test»，手机«13812345678»，座机«010-82303114»",
        "«+44 20 7946 0958» or «(415) 555-0132» or «415.555.0132»",
        "on 2027-01-02 at 10:30, order 13812345678, 1700000000 s, 192.168.100.200",
        "I am «EMP-004211», in «RED»",
    ];
    check(&texts, &masking(&["email", "phone", r"EMP-\d{6}|RED"]));
    for refused in ["(", "a*", "email,phone"] {
        assert!(refused.parse::<Mask>().is_err(), "{refused}");
    }
}

#[test]
fn contacts_are_counted_whether_or_not_they_are_masked() {
    let first = "u:ana@example.test, bo@example.test, 13812345678";
    let traces = [call(0, &[first], "A"), call(1, &[first, "a:A", "u:More"], "B")];
    for (options, masked) in
        [(Options::default(), 0), (Options { keep_secrets: true, ..masking(&["email"]) }, 1)]
    {
        let preview = collect(&traces, &options).finish();
        let summary = preview.summary();
        assert_eq!((summary.emails, summary.phones, summary.needs_a_look), (2, 1, 0));
        assert_eq!(
            (summary.removed.get(Reason::Personal), told(&preview)[0].contains('@')),
            (masked, masked == 0)
        );
    }
}
