package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

const logServerCommand = "serve-sandbox-logs"

// A detached sandbox outlives its starter, so the log server must be a process.
// Whichever program starts a cluster, test or command, doubles as that server,
// which leaves nothing to build.
func init() {
	if len(os.Args) == 5 && os.Args[1] == logServerCommand {
		fmt.Fprintln(os.Stderr, serveLogs(os.Args[2], os.Args[3], os.Args[4]))
		os.Exit(1)
	}
}

// startLogServer starts what the API server takes for the node's kubelet. kwok's
// own server picks a log by the pod's name alone, so it cannot tell a crashed
// container from one that runs or has yet to start.
func (c *Cluster) startLogServer(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("finding the program that serves logs: %w", err)
	}
	c.LogServer, err = c.group.Launch(ctx, process.Spec{
		Name:  "logs-" + c.Name,
		Path:  self,
		Ports: 1,
		Args: func(ports []int) []string {
			return []string{logServerCommand, process.Address(ports[0]), c.Admin.Kubeconfig, c.path("")}
		},
		Ready: func(ctx context.Context, ports []int) error {
			return probe(ctx, restConfig(httpsURL(ports[0]), c.Admin.Config.CAData, ""), "/healthz")
		},
	})
	return err
}

func serveLogs(address, kubeconfig, clusterDir string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET /containerLogs/{namespace}/{pod}/{container}", logHandler{client, filepath.Join(clusterDir, logsDir)})
	server := &http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: patience}
	return server.ListenAndServeTLS(filepath.Join(clusterDir, servingCertFile), filepath.Join(clusterDir, servingKeyFile))
}

type logHandler struct {
	client kubernetes.Interface
	dir    string
}

func (h logHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	log, err := h.read(r)
	if err != nil {
		// The API server passes a Bad Request on with its text.
		w.WriteHeader(http.StatusBadRequest)
		log = []byte(err.Error())
	}
	_, _ = w.Write(log)
}

func (h logHandler) read(r *http.Request) ([]byte, error) {
	options, err := logOptions(r.URL.Query())
	if err != nil {
		return nil, err
	}
	pod, err := h.client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	run, err := findRun(pod, r.PathValue("container"), options.Previous)
	if err != nil {
		return nil, err
	}
	lines, err := run.read(h.dir)
	return cutLog(lines, options, time.Now()), err
}

// logOptions reads the query. client-go's scheme can only write one.
func logOptions(query url.Values) (corev1.PodLogOptions, error) {
	options := corev1.PodLogOptions{Previous: query.Get("previous") == "true", Timestamps: query.Get("timestamps") == "true"}
	for name, option := range map[string]**int64{
		"tailLines": &options.TailLines, "sinceSeconds": &options.SinceSeconds, "limitBytes": &options.LimitBytes,
	} {
		if query.Has(name) {
			number, err := strconv.ParseUint(query.Get(name), 10, 63)
			if err != nil {
				return options, fmt.Errorf("reading %s: %w", name, err)
			}
			*option = new(int64(number))
		}
	}
	options.SinceTime = &metav1.Time{}
	return options, options.SinceTime.UnmarshalQueryParameter(query.Get("sinceTime"))
}

// cutLog applies the options in a kubelet's order: the tail, the time, and then
// the limit, which counts timestamps and may end within a line.
func cutLog(lines []string, options corev1.PodLogOptions, now time.Time) []byte {
	if options.TailLines != nil {
		lines = lines[max(0, int64(len(lines))-*options.TailLines):]
	}
	var since time.Time
	if options.SinceSeconds != nil {
		since = now.Add(-time.Duration(*options.SinceSeconds) * time.Second)
	} else if options.SinceTime != nil {
		since = options.SinceTime.Time
	}
	var log []byte
	for _, line := range lines {
		timestamp, text, _ := strings.Cut(line, " ")
		if at, err := time.Parse(time.RFC3339Nano, timestamp); err != nil || at.Before(since) {
			continue
		}
		if options.Timestamps {
			text = line
		}
		log = append(log, text...)
	}
	if options.LimitBytes != nil {
		log = log[:min(int64(len(log)), *options.LimitBytes)]
	}
	return log
}
