package call

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"golang.org/x/time/rate"
)

// What the yamux specification says of its frames.
const (
	muxHeaderSize            = 12
	muxData, muxWindowUpdate = 0, 1
	muxWindow                = 256 << 10
)

// leastCost is what the smallest yamux frame counts as, since its price is not in its bytes.
const leastCost = 512

// Guard paces a stream from a sandbox that is not trusted, by bytes in each direction, and
// ends it at a yamux frame that no session sends. A ping is one: yamux would start a
// goroutine for each, however many wait already. The limiters need a burst of 256 KiB or more.
func Guard(conn io.ReadWriteCloser, in, out *rate.Limiter) io.ReadWriteCloser {
	g := &guard{conn: conn, buffered: bufio.NewReaderSize(conn, 32<<10), in: in, out: out}
	g.open, g.close = context.WithCancel(context.Background())
	return g
}

type guard struct {
	conn     io.ReadWriteCloser
	buffered *bufio.Reader
	in, out  *rate.Limiter
	open     context.Context
	close    context.CancelFunc
	// left is how much of the present frame has yet to be read.
	left int
}

func (g *guard) Read(p []byte) (int, error) {
	if g.left == 0 {
		if err := g.admit(); err != nil {
			return 0, err
		}
	}
	n, err := g.buffered.Read(p[:min(len(p), g.left)])
	g.left -= n
	return n, err
}

func (g *guard) admit() error {
	header, err := g.buffered.Peek(muxHeaderSize)
	if err != nil {
		return err
	}
	kind, size := header[1], binary.BigEndian.Uint32(header[8:])
	if kind == muxWindowUpdate {
		size = 0
	} else if kind != muxData || size > muxWindow {
		return fmt.Errorf("%w: a yamux frame of type %d and length %d", ErrBroken, kind, size)
	}
	g.left = muxHeaderSize + int(size)
	return g.in.WaitN(g.open, max(int(size), leastCost))
}

func (g *guard) Write(p []byte) (int, error) {
	// yamux writes a frame's header and its body apart.
	if err := g.out.WaitN(g.open, max(len(p), leastCost/2)); err != nil {
		return 0, err
	}
	return g.conn.Write(p)
}

func (g *guard) Close() error {
	g.close()
	return g.conn.Close()
}
