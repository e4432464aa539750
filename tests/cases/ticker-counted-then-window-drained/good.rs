pub async fn run(mut rx: Receiver<Reading>, out: &mut Sink) {
    let mut ticker = tokio::time::interval(std::time::Duration::from_secs(1));
    let (mut n, mut window) = (0, Vec::new());
    loop {
        tokio::select! { Some(r) = rx.recv() => window.push(r.value), _ = ticker.tick() => n += 1 }
        if n >= 60 { tracing::info!("still alive"); n = 0; }
        if window.len() >= 500 { out.write(window.drain(..).sum::<f64>()); }
    }
}
