package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/launcher/local"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/wire"
)

// slowStart is how long start-up may take before the user hears why.
const slowStart = 20 * time.Second

type serveOptions struct {
	addr, runtime string
	noOpen        bool
	lessons       []string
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
	cmd.Flags().StringArrayVar(&options.lessons, "lessons", nil, "a folder of your own labs, which is read again whenever you save; may be repeated")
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

func serve(ctx context.Context, dir datadir.Dir, options serveOptions, stdout, stderr io.Writer) (err error) {
	p := playground{dir: dir, addr: options.addr}
	if p.topology, err = options.topology(); err != nil {
		return err
	}
	if p.engine, err = chooseEngine(ctx, options.runtime); err != nil {
		return err
	}
	if p.shelves, err = loadShelves(options.lessons); err != nil {
		return err
	}
	return p.run(ctx, func(ctx context.Context, r running) {
		go p.shelves.Watch(ctx, func(problem string) { fmt.Fprintln(stderr, problem) })
		if awaitReady(ctx, r.seat, r.gate.Link(), stderr) {
			fmt.Fprintln(stdout, "Ready:", r.gate.Link())
			if p.engine == "" {
				fmt.Fprintln(stderr, "Containers are simulated. With Docker running, --runtime docker runs real ones.")
			}
			fmt.Fprintf(stderr, "For your own kubectl or Helm: export KUBECONFIG=%s\nCtrl+C stops the cluster. Its state is kept.\n", shellescape.Quote(dir.Kubeconfig()))
			if !options.noOpen {
				browser.Stdout, browser.Stderr = nil, nil
				// Some openers return only when the browser closes. The link is printed anyway.
				go func() { _ = browser.OpenURL(r.gate.OneTimeLink()) }()
			}
		}
		if <-ctx.Done(); p.engine != "" {
			fmt.Fprintln(stderr, "Removing the playground's containers…")
		}
	})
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
