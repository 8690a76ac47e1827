package wire

const (
	// MaxManifest is the most text, in bytes, that one Apply takes.
	MaxManifest = 8388608
	// MaxChecked is the most text, in bytes, that is checked and completed while typing.
	MaxChecked = 1048576
	// MaxFile is the largest file, in bytes, that the editor opens or saves.
	MaxFile = 4194304
	// MaxTerminals is how many shells a sandbox runs at once.
	MaxTerminals = 8
	// MaxMessage is the largest message, in bytes, that a sandbox may send.
	MaxMessage = 33554432
	// MaxTerminalFrame is the largest WebSocket frame, in bytes, to or from a
	// terminal. A longer paste is sent as several frames.
	MaxTerminalFrame = 65536
)
