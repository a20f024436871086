package session

import (
	"context"
	"net"
	"sync/atomic"
	"time"
)

const keepAliveInterval = 15 * time.Second

// traffic counts a session's reads and writes. The driver starts one only while a request is outstanding.
type traffic struct{ startedCount, finishedCount atomic.Int64 }

// getBlockedOperation returns a number that identifies the read or write in progress, or zero if there is none.
func (t *traffic) getBlockedOperation() int64 {
	finishedCount := t.finishedCount.Load()
	if startedCount := t.startedCount.Load(); startedCount > finishedCount {
		return startedCount + finishedCount
	}
	return 0
}

type dialer struct{ session *Session }

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{KeepAlive: keepAliveInterval}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	d.session.mutex.Lock()
	defer d.session.mutex.Unlock()
	d.session.sockets = append(d.session.sockets, socket)
	return countingSocket{socket, &d.session.traffic}, nil
}

type countingSocket struct {
	net.Conn
	traffic *traffic
}

func (s countingSocket) Read(buffer []byte) (int, error) {
	s.traffic.startedCount.Add(1)
	defer s.traffic.finishedCount.Add(1)
	return s.Conn.Read(buffer)
}

func (s countingSocket) Write(data []byte) (int, error) {
	s.traffic.startedCount.Add(1)
	defer s.traffic.finishedCount.Add(1)
	return s.Conn.Write(data)
}
