package sim

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestHostFilesAreOutOfReach(t *testing.T) {
	dir := t.TempDir()
	canary := filepath.Join(dir, "canary")
	must(t, os.WriteFile(canary, []byte("echo secret\n"), 0o700))
	t.Setenv("CANARY", "secret")
	spec := script("sleep infinity")
	spec.Env = []string{"D=" + dir, "F=" + canary}
	c := newPod(t).start(spec)

	for _, read := range []string{
		"cat $F", "cat < $F", "cat /../..$F", ". $F", "sh $F", "ls $D", "cd $D", "stat $F", "find $D", "grep -r secret $D",
		"cp $F /tmp", "tar cf /dev/null $F", "dd if=$F", "ln -s $F /tmp/link; cat /tmp/link", "rm $F", "chmod 0 $F",
	} {
		c.prints("("+read+") > /tmp/out 2>&1 || tail -1 /tmp/out", "…No such file or directory\n")
	}
	c.prints("echo x > $F", "sh: can't create …: nonexistent directory\n[exit 1]\n")
	c.prints(`echo $D/* $D/c?nary; $F; echo "<$CANARY>" ~daemon`, fmt.Sprintf("%s/* %[1]s/c?nary\nsh: %s: not found\n<> ~daemon\n", dir, canary))
	c.prints("mkdir -p $D; echo mine > $F; touch $D/new; cat $F; rm -r $D; ls $D", "mine\nls: …: No such file or directory\n[exit 1]\n")

	entries, err := os.ReadDir(dir)
	must(t, err)
	if text, err := os.ReadFile(canary); err != nil || string(text) != "echo secret\n" || len(entries) != 1 {
		t.Errorf("the host has %v, and the canary holds %q (%v)", entries, text, err)
	}
}

func TestHostNetworkIsOutOfReach(t *testing.T) {
	loopback := net.IPv4(127, 0, 0, 1)
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback})
	must(t, err)
	defer func() { _ = tcp.Close() }()
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback})
	must(t, err)
	defer func() { _ = udp.Close() }()
	t.Setenv("HTTP_PROXY", "http://"+tcp.Addr().String())
	spec := script("sleep infinity")
	spec.Env = []string{fmt.Sprint("TCP=", tcp.Addr().(*net.TCPAddr).Port), fmt.Sprint("UDP=", udp.LocalAddr().(*net.UDPAddr).Port)}
	c := newPod(t).start(spec)

	for _, call := range []string{
		"wget -q 127.0.0.1:$TCP", "wget -q localhost:$TCP", "curl 127.0.0.1:$TCP", "curl -k https://localhost:$TCP", "curl web",
		"nc 127.0.0.1 $TCP", "nc -zv localhost $TCP", "echo hi | nc -u 127.0.0.1 $UDP",
	} {
		c.prints(call, "…Connection refused\n[exit …]\n")
	}
	// The pod's ports are its own, so it can open one that the host has taken.
	c.prints("echo pod > /tmp/index.html; httpd -p $TCP -h /tmp; wget -qO- 127.0.0.1:$TCP", "pod\n")

	// Whatever had reached the host would be queued before these.
	marker, err := net.Dial("tcp", tcp.Addr().String())
	must(t, err)
	defer func() { _ = marker.Close() }()
	_, err = udp.WriteTo([]byte("marker"), udp.LocalAddr())
	must(t, errors.Join(err, tcp.SetDeadline(time.Now().Add(patience)), udp.SetDeadline(time.Now().Add(patience))))
	first, err := tcp.Accept()
	must(t, err)
	defer func() { _ = first.Close() }()
	packet := make([]byte, 64)
	n, err := udp.Read(packet)
	must(t, err)
	if first.RemoteAddr().String() != marker.LocalAddr().String() || string(packet[:n]) != "marker" {
		t.Errorf("the host was reached: a connection from %s, a packet %q", first.RemoteAddr(), packet[:n])
	}
}

// A test cannot listen for ping and nslookup on the host, so it asks them what only
// the pod's network knows.
func TestLookupsStayInThePod(t *testing.T) {
	c := newPod(t).start(script("sleep infinity"))
	c.prints("echo '127.0.0.1 canary' >> /etc/hosts; ping -qc 1 canary | head -1", "PING canary (127.0.0.1): 56 data bytes\n")
	c.prints("nslookup localhost | grep find", "** server can't find localhost: NXDOMAIN\n")
}
