find_package(OpenSSL 3.0 REQUIRED)

add_library(lod_access STATIC secret.c tls.c tls_context.c tokens.c)
target_link_libraries(lod_access PUBLIC lod_engine OpenSSL::SSL OpenSSL::Crypto)
