package apiserver

import (
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/builder"
	"k8s.io/kube-openapi/pkg/cached"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// deferOpenAPIV2 keeps the server that config makes from building its OpenAPI v2 document
// as it starts, since kubectl reads v3. The function that it returns has that server build
// the same document when it is first asked for.
func deferOpenAPIV2(config *genericapiserver.Config) func(*genericapiserver.GenericAPIServer) {
	wanted := config.OpenAPIConfig
	config.OpenAPIConfig = nil
	return func(server *genericapiserver.GenericAPIServer) {
		handler.NewOpenAPIServiceLazy(cached.Once(cached.Func(func() (*spec.Swagger, string, error) {
			document, err := builder.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices(server.Handler.GoRestfulContainer.RegisteredWebServices()), wanted)
			if err == nil {
				document.Definitions = handler.PruneDefaults(document.Definitions)
			}
			return document, "built-in", err
		}))).RegisterOpenAPIVersionedService("/openapi/v2", server.Handler.NonGoRestfulMux)
	}
}
