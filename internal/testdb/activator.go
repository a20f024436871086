package testdb

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := goOutput("env", "GOMOD")
	return filepath.Dir(goMod), err
})

// Root returns the directory that has go.mod.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	require.NoError(t, err)
	return root
}

// binary comes from Go's build cache, so all test packages share one link and nothing needs cleaning up.
var binary = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	// Listing the sources tells go test not to reuse a result after they change.
	for _, dir := range []string{"cmd", "internal", "sql", "activation", "contracts", "conversation"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
	// The go command writes the executable into its cache in place. While one test process
	// does that, another that runs the file fails with ETXTBSY, so they build one at a time.
	buildLock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("tablebroker-build-%x.lock", sha256.Sum256([]byte(root)))))
	if err := buildLock.Lock(); err != nil {
		return "", fmt.Errorf("lock %s: %w", buildLock.Path(), err)
	}
	defer buildLock.Close()
	return goOutput("tool", "-n", "activator")
})

func goOutput(args ...string) (string, error) {
	out, err := exec.Command("go", args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("go %s: %s", strings.Join(args, " "), failed.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// Binary builds the real activator and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	require.NoError(t, err)
	return path
}

// Outcome is how a process ended. Code is -1 if a signal ended it.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Activator runs the activator to its end.
func Activator(t testing.TB, args ...string) Outcome {
	t.Helper()
	return StartActivator(t, args...).Wait()
}

// StartActivator starts the activator, which is killed when the test ends.
func StartActivator(t testing.TB, args ...string) *Process {
	t.Helper()
	return Start(t, exec.Command(Binary(t), args...))
}

// Process is a running program.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

// Start starts cmd, which is killed when the test ends. It gets cmd.Env on top
// of this process's environment, less the variables that name a real database.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, ended: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "BROKER_DSN") })
	cmd.Env, cmd.Stdout, cmd.Stderr = append(inherited, cmd.Env...), &p.stdout, &p.stderr
	require.NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState has the result.
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%s wrote:\n%s", filepath.Base(cmd.Path), p.Stderr())
		}
	})
	return p
}

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// WaitForOutput waits until the process has written text to either stream.
func (p *Process) WaitForOutput(text string) {
	p.t.Helper()
	written := func() bool { return strings.Contains(p.Stdout(), text) || strings.Contains(p.Stderr(), text) }
	poll(func() bool { return written() || p.hasEnded() })
	require.True(p.t, written(), "the process never wrote %q; its standard output:\n%s", text, p.Stdout())
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Kill ends the process as kill -9 does, if it still runs, and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// Wait waits for the process to end.
func (p *Process) Wait() Outcome {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(WaitTimeout):
		p.t.Fatalf("the process still runs after %s", WaitTimeout)
	}
	return Outcome{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
}

// output is a buffer that can be read while a process writes it.
type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}
