package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Loopback is the only address that the sandbox's servers listen on.
const Loopback = "127.0.0.1"

// The range lies below the ephemeral ports of Linux and macOS, so that no outgoing
// connection takes a server's port while it restarts.
const (
	firstPort = 20000
	portCount = 12000
)

// handedOut holds the ports given to this process's servers, which look free
// until they are bound and whenever their server is down.
var handedOut sync.Map

// Address returns the loopback address of a port.
func Address(port int) string { return net.JoinHostPort(Loopback, strconv.Itoa(port)) }

// FreePorts returns loopback ports that are free now, and never the same one twice.
func FreePorts(count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		port, err := freePort()
		if err != nil {
			return nil, err
		}
		ports[i] = port
	}
	return ports, nil
}

func freePort() (int, error) {
	err := errors.New("all were handed out")
	for range 1000 {
		port := firstPort + rand.IntN(portCount)
		if _, used := handedOut.LoadOrStore(port, true); used {
			continue
		}
		if err = probe(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port from %d to %d: %w", firstPort, firstPort+portCount-1, err)
}

func probe(port int) error {
	listener, err := net.Listen("tcp", Address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}
