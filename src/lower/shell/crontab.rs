//! A crontab as a script of its commands.

use super::classes::is_known;

pub fn is_crontab(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    let is_plain = !name.contains('.');
    let name = name.trim_end_matches(".j2").trim_end_matches(".txt");
    name.ends_with("crontab")
        || name.ends_with(".cron")
        || is_plain && matches!(parts.next(), Some("cron.d" | "crontabs"))
}

/// The text, byte for byte, with spaces for each line's schedule and user.
pub fn commands(text: &str, path: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| {
        let words = Vec::from_iter(line.split_whitespace().take(8));
        let schedule = match words.first().map(|it| it.as_bytes()[0]) {
            Some(b'@') => 1,
            Some(b'*' | b'0'..=b'9' | b'$') => 5,
            _ => return line.to_owned(),
        };
        let has_user = match words.get(schedule..) {
            Some([user, command, ..]) if !user.contains(['/', '=']) && !is_known(user) => {
                *user == "root" || path.contains("cron.d/") || is_known(command)
            }
            _ => false,
        };
        let command = words.get(schedule + usize::from(has_user));
        let start = command.map_or(0, |it| it.as_ptr().addr() - line.as_ptr().addr());
        " ".repeat(start) + &line[start..]
    });
    lines.collect()
}
