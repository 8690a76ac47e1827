package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/launcher/local"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/server"
	"controlplane.example/playground/backend/wire"
)

// slowStart is how long start-up may take before the user hears why.
const slowStart = 20 * time.Second

type serveOptions struct {
	addr, runtime string
	noOpen        bool
	topology      func() (*wire.Topology, error)
}

func serveCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "playground",
		Short: "Run a real Kubernetes control plane and watch it work in the browser",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			return serve(cmd.Context(), dir, options, cmd.OutOrStdout(), cmd.ErrOrStderr())
		}),
	}
	cmd.Flags().StringVar(&options.addr, "addr", "127.0.0.1:7480", "where the page is served, as HOST:PORT; port 0 picks a free one")
	cmd.Flags().StringVar(&options.runtime, "runtime", "auto", "what runs containers: docker, sim, or auto for Docker if an engine answers")
	cmd.Flags().BoolVar(&options.noOpen, "no-open", false, "do not open the browser")
	options.topology = topologyFlags(cmd)
	return cmd
}

func launcher(dir datadir.Dir) local.Launcher {
	return local.Launcher{Dir: dir.Sandbox(), Env: []string{datadir.Variable + "=" + string(dir)}}
}

// chooseEngine returns the Docker engine to use, or nothing for the simulated runtime.
func chooseEngine(ctx context.Context, runtime string) (string, error) {
	switch runtime {
	case "sim":
		return "", nil
	case "auto", "docker":
		host, err := docker.Find(ctx)
		if err == nil {
			return host, nil
		}
		if runtime == "docker" {
			return "", fmt.Errorf("%w; start Docker, or use --runtime sim", err)
		}
		return "", nil
	}
	return "", fmt.Errorf("--runtime %s is not one of auto, docker and sim", runtime)
}

func serve(ctx context.Context, dir datadir.Dir, options serveOptions, stdout, stderr io.Writer) error {
	sandbox := launcher(dir)
	topology, err := options.topology()
	if err != nil {
		return err
	}
	if sandbox.DockerHost, err = chooseEngine(ctx, options.runtime); err != nil {
		return err
	}
	host, _, err := net.SplitHostPort(options.addr)
	if err != nil {
		return fmt.Errorf("--addr %s is not HOST:PORT", options.addr)
	}
	if host == "" {
		// The terminal is a shell, so other machines get in only when asked for by address.
		host, options.addr = "127.0.0.1", "127.0.0.1"+options.addr
	}
	claim, err := dir.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	if topology != nil {
		if err := sandbox.Expect(*topology); err != nil {
			return fmt.Errorf("cannot start on %s: %w; leave --etcd-members and --ha out to keep it, or give them to \"playground reset\" to replace it", dir, err)
		}
	}
	listener, err := net.Listen("tcp", options.addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is already in use; choose another port with --addr, or --addr %s for any free one", options.addr, net.JoinHostPort(host, "0"))
	} else if err != nil {
		return err
	}
	defer listener.Close()
	gate := server.NewGate(host, listener.Addr().(*net.TCPAddr).Port)
	if err := dir.Announce(datadir.Server{URL: gate.URL(), Token: gate.Token}); err != nil {
		return err
	}

	learner := seat.New(sandbox, func(access wire.Access) error {
		return kubeconfig.Refresh(dir.Kubeconfig(), []byte(access.Kubeconfig))
	})
	front := &http.Server{Handler: server.New(learner, gate), ReadHeaderTimeout: time.Minute}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { learner.Run(ctx) })
	running.Go(func() {
		if !awaitReady(ctx, learner, gate.Link(), stderr) {
			return
		}
		fmt.Fprintln(stdout, "Ready:", gate.Link())
		if sandbox.DockerHost == "" {
			fmt.Fprintln(stderr, "Containers are simulated. With Docker running, --runtime docker runs real ones.")
		}
		fmt.Fprintf(stderr, "For your own kubectl or Helm: export KUBECONFIG=%s\nCtrl+C stops the cluster. Its state is kept.\n", shellescape.Quote(dir.Kubeconfig()))
		if !options.noOpen {
			browser.Stdout, browser.Stderr = nil, nil
			// Some openers return only when the browser closes. The link is printed anyway.
			go func() { _ = browser.OpenURL(gate.OneTimeLink()) }()
		}
	})
	context.AfterFunc(ctx, func() { front.Close() })
	if err := front.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	if sandbox.DockerHost != "" {
		fmt.Fprintln(stderr, "Removing the playground's containers…")
	}
	return nil
}

// awaitReady says what holds start-up back, if anything does. The server goes on
// meanwhile, since the page, the logs and reset are the way to repair it.
func awaitReady(ctx context.Context, learner *seat.Seat, link string, stderr io.Writer) bool {
	began, told := time.Now(), false
	for {
		state := learner.State()
		if state.Ready {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-state.Changed:
			continue
		case <-time.After(3 * time.Second):
		}
		if told {
			continue
		}
		if status := learner.Status(ctx); status.Phase == wire.PhaseDown || status.Phase == wire.PhaseDegraded || time.Since(began) > slowStart {
			told = true
			fmt.Fprintf(stderr, "The cluster has not started: %s\nLook into it at %s or with \"playground status\", or start afresh with \"playground reset\".\n", status.Problem, link)
		}
	}
}
