//! Serving over standard input and output.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use rmcp::{ServiceExt, service::ServerInitializeError};
use tokio::{
    io::{AsyncRead, ReadBuf},
    sync::oneshot,
};

use super::Server;
use crate::{Error, Result};

/// How long calls get to answer once the client has closed the input. A script that pipes its
/// requests in still gets quick answers, and a client that is leaving is not kept.
const LAST_ANSWERS_TIME: Duration = Duration::from_millis(500);

impl Server {
    /// Serves standard input and output until the client leaves.
    pub async fn serve_stdio(self) -> Result<()> {
        let (reader, writer) = rmcp::transport::io::stdio_pipes();
        let (open, closed) = oneshot::channel();
        let running = match self.serve((Input { reader, open: Some(open) }, writer)).await {
            Ok(running) => running,
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(error) => return Err(Error::failed(error)),
        };
        let overdue = async {
            _ = closed.await;
            tokio::time::sleep(LAST_ANSWERS_TIME).await;
        };
        tokio::select! {
            ended = running.waiting() => ended.map(drop).map_err(Error::failed),
            () = overdue => Ok(()),
        }
    }
}

/// A reader that drops `open` at the end of its input.
struct Input<Reader> {
    reader: Reader,
    open: Option<oneshot::Sender<()>>,
}

impl<Reader: AsyncRead + Unpin> AsyncRead for Input<Reader> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.reader).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.open = None;
        }
        Poll::Ready(read)
    }
}
