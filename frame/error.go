package frame

import (
	"fmt"
	"strings"
)

// ReplyCode is the code of a close or a return.
type ReplyCode uint16

// The reply codes.
const (
	ReplySuccess       ReplyCode = 200
	NoRoute            ReplyCode = 312
	ConnectionForced   ReplyCode = 320
	AccessRefused      ReplyCode = 403
	NotFound           ReplyCode = 404
	ResourceLocked     ReplyCode = 405
	PreconditionFailed ReplyCode = 406
	FrameError         ReplyCode = 501
	SyntaxError        ReplyCode = 502
	CommandInvalid     ReplyCode = 503
	ChannelError       ReplyCode = 504
	UnexpectedFrame    ReplyCode = 505
	ResourceError      ReplyCode = 506
	NotAllowed         ReplyCode = 530
	NotImplemented     ReplyCode = 540
	InternalError      ReplyCode = 541
)

// String returns the name that starts a reply text.
func (c ReplyCode) String() string {
	switch c {
	case ReplySuccess:
		return "REPLY_SUCCESS"
	case NoRoute:
		return "NO_ROUTE"
	case ConnectionForced:
		return "CONNECTION_FORCED"
	case AccessRefused:
		return "ACCESS_REFUSED"
	case NotFound:
		return "NOT_FOUND"
	case ResourceLocked:
		return "RESOURCE_LOCKED"
	case PreconditionFailed:
		return "PRECONDITION_FAILED"
	case FrameError:
		return "FRAME_ERROR"
	case SyntaxError:
		return "SYNTAX_ERROR"
	case CommandInvalid:
		return "COMMAND_INVALID"
	case ChannelError:
		return "CHANNEL_ERROR"
	case UnexpectedFrame:
		return "UNEXPECTED_FRAME"
	case ResourceError:
		return "RESOURCE_ERROR"
	case NotAllowed:
		return "NOT_ALLOWED"
	case NotImplemented:
		return "NOT_IMPLEMENTED"
	case InternalError:
		return "INTERNAL_ERROR"
	}
	return fmt.Sprintf("REPLY_%d", uint16(c))
}

// ClosesChannel reports whether the code ends only a channel, not its connection.
func (c ReplyCode) ClosesChannel() bool { return c >= AccessRefused && c <= PreconditionFailed }

// Error is an AMQP exception.
type Error struct {
	Code   ReplyCode
	Detail string
}

// Errorf returns an exception with a formatted detail.
func Errorf(code ReplyCode, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Error returns the reply text, cut to fit a short string.
func (e *Error) Error() string {
	const limit, ellipsis = 255, "..."
	text := strings.ToValidUTF8(e.Code.String()+" - "+e.Detail, "?")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
	}
	return text
}

// Close returns the fields of the close that reports e as the outcome of a method, or of none if 0.
func (e *Error) Close(failed MethodID) Close {
	return Close{Code: e.Code, Text: e.Error(), Failed: failed}
}
