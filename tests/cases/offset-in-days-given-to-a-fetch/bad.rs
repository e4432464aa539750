use chrono::{Duration, Utc};
pub fn pull(client: &Client, settings: &Settings, out: &mut Writer) {
    let edge = Utc::now() + Duration::days(settings.shift_days); // expect: filter
    for row in client.fetch_orders(edge) { out.write(row); }
}
