use chrono::{Duration, Utc};
pub fn pull(client: &Client, settings: &Settings, out: &mut Writer) {
    let edge = settings.as_of + Duration::days(settings.shift_days);
    for row in client.fetch_orders(edge) { out.write(row); }
}
