package resident

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// A network may apply its policies some time after a pod has started.
const sealPatience, knockEvery = 10 * time.Second, 250 * time.Millisecond

// Sealed does as [inside.Sealed] says. It sends nothing on a connection that opens.
func Sealed(ctx context.Context, silence time.Duration) error {
	host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return errors.New("the pod was not told the address of the cluster's API, so its network cannot be tested")
	}
	address, began := net.JoinHostPort(host, port), time.Now()
	// One network drops what it denies and another refuses it, so only a connection says anything.
	for reached := began; time.Since(reached) < silence; {
		if conn, err := (&net.Dialer{Deadline: reached.Add(silence)}).DialContext(ctx, "tcp", address); err == nil {
			conn.Close()
			if reached = time.Now(); reached.Sub(began) > sealPatience {
				return fmt.Errorf("the cluster's network does not enforce NetworkPolicy: a pod that may reach nothing reached %s", address)
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(knockEvery, silence-time.Since(reached))):
		}
	}
	return nil
}
