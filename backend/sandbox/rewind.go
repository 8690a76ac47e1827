package sandbox

import (
	"context"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// endRewoundWatches is a stream interceptor that fails a watch which begins beyond
// etcd's next revision, as one does that reconnects after a restore. It would
// otherwise stay silent until etcd got there again.
func endRewoundWatches(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	if err != nil {
		return nil, err
	}
	return &watchStream{ClientStream: stream}, nil
}

type watchStream struct {
	grpc.ClientStream
	// start is that of the watch being created. The client creates one at a time.
	start atomic.Int64
}

func (w *watchStream) SendMsg(message any) error {
	if request, ok := message.(*etcdserverpb.WatchRequest); ok && request.GetCreateRequest() != nil {
		w.start.Store(request.GetCreateRequest().StartRevision)
	}
	return w.ClientStream.SendMsg(message)
}

func (w *watchStream) RecvMsg(message any) error {
	if err := w.ClientStream.RecvMsg(message); err != nil {
		return err
	}
	if answer, ok := message.(*etcdserverpb.WatchResponse); ok && answer.Created && answer.GetHeader().GetRevision()+1 < w.start.Load() {
		return status.Error(codes.Aborted, "etcd's revision went backwards")
	}
	return nil
}
