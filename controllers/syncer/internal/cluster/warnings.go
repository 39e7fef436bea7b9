package cluster

import "context"

type warningsKey struct{}

// CollectWarnings returns a context whose requests to the cluster add their warnings to a list.
func CollectWarnings(ctx context.Context) (context.Context, *[]string) {
	warnings := new([]string)
	return context.WithValue(ctx, warningsKey{}, warnings), warnings
}

func warn(ctx context.Context, warnings ...string) {
	const most = 16
	if collected, ok := ctx.Value(warningsKey{}).(*[]string); ok && len(*collected) < most {
		*collected = append(*collected, warnings...)
	}
}

// warningCollector also keeps warnings, which can quote Secrets, out of the log.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if text != "" {
		warn(ctx, text)
	}
}
