package wire

const (
	// MaxManifest is the most text, in bytes, that one Apply takes.
	MaxManifest = 8388608
	// MaxMessage is the largest message, in bytes, that a sandbox may send.
	MaxMessage = 33554432
	// MaxTerminalFrame is the largest WebSocket frame, in bytes, to or from a
	// terminal. A longer paste is sent as several frames.
	MaxTerminalFrame = 65536
)
