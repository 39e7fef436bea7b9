package cluster

import (
	"bytes"
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/requests"
)

// logOverread is how many times its limit one try reads at most. A node can give the last lines, but only the first bytes.
const logOverread = 8

// ReadLog completes a log with its last lines after its cursor, up to so many bytes, and moves the cursor on.
// A Problem that it gives is in the node's words.
func (c *Client) ReadLog(ctx context.Context, namespace string, log requests.Log, spec api.LogRequestSpec, limit int) (requests.Log, error) {
	mostLogRead := int64(logOverread * limit)
	asked := ptr.Deref(spec.TailLines, requests.MaxLogLines+1)
	// A request for no lines still learns where the log ends.
	options := corev1.PodLogOptions{
		Container: log.Container, Previous: log.Previous, Timestamps: true, SinceSeconds: spec.SinceSeconds,
		TailLines: new(min(max(asked, 1), requests.MaxLogLines)), LimitBytes: &mostLogRead,
	}
	if log.UnixNano != 0 {
		options.SinceSeconds, options.SinceTime = nil, new(metav1.NewTime(time.Unix(0, log.UnixNano)))
	}
	for {
		stream, err := c.Core.Pods(namespace).GetLogs(log.Pod, &options).Stream(ctx)
		if err != nil {
			return log, err
		}
		end := &logEnd{limit: limit}
		read, err := io.Copy(end, io.LimitReader(stream, mostLogRead))
		_ = stream.Close() // Nothing was written to it.
		if err != nil {
			return log, err
		}
		if read < mostLogRead || *options.TailLines == 1 {
			// A kubelet answers 200 before it opens the log, and ends the body with any error.
			last := bytes.LastIndexByte(end.text, '\n') + 1
			if at, text := requests.SplitLine(end.text[last:]); at.IsZero() && (last > 0 || !end.dropped) {
				log.Problem, end.text = string(text), end.text[:last]
			}
			log.Cut = end.cut() || *options.TailLines < asked && end.lines >= *options.TailLines
			return after(log, end.text, asked > 0), nil
		}
		options.TailLines = new(max(min(end.lines, *options.TailLines)/4, 1))
	}
}

// after gives a log the lines that are past its cursor. A node takes a time only to the second.
func after(log requests.Log, text []byte, keep bool) requests.Log {
	cursor := log.UnixNano
	for line := range bytes.Lines(text) {
		if at, _ := requests.SplitLine(line); !at.IsZero() {
			if at.UnixNano() <= cursor {
				log.Cut = false // Whatever was cut is older still.
				continue
			}
			log.UnixNano = max(log.UnixNano, at.UnixNano())
		}
		if keep {
			log.Text = append(log.Text, line...)
		}
	}
	return log
}

// logEnd keeps the last bytes that are written to it.
type logEnd struct {
	limit   int
	text    []byte
	lines   int64
	dropped bool
}

func (e *logEnd) Write(p []byte) (int, error) {
	e.lines += int64(bytes.Count(p, []byte("\n")))
	if e.text = append(e.text, p...); len(e.text) > 2*e.limit {
		e.trim()
	}
	return len(p), nil
}

func (e *logEnd) trim() {
	if excess := len(e.text) - e.limit; excess > 0 {
		e.text, e.dropped = append(e.text[:0], e.text[excess:]...), true
	}
}

// cut brings the text within its limit, from the start of a line unless there is only one. It reports whether anything is missing.
func (e *logEnd) cut() bool {
	e.trim()
	if _, rest, _ := bytes.Cut(e.text, []byte("\n")); e.dropped && len(rest) > 0 {
		e.text = rest
	}
	return e.dropped
}
