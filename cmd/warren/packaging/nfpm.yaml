# The Debian package. dist.sh sets the variables, and paths are from the top of the checkout.
name: warren
version: ${VERSION}
arch: ${GOARCH}
section: net
priority: optional
maintainer: Warren maintainers
description: |
  AMQP 0-9-1 broker that is compatible with RabbitMQ
  Warren is a message broker for one node. It works with RabbitMQ's clients,
  definitions, configuration file and HTTP API.
depends:
  - adduser
  - init-system-helpers

contents:
  - src: ${STAGE}/warren
    dst: /usr/bin/warren
    expand: true
  - src: ${STAGE}/*.md
    dst: /usr/share/doc/warren/
    expand: true
  - src: ${STAGE}/docs
    dst: /usr/share/doc/warren/docs
    expand: true
  - src: cmd/warren/packaging/warren.service
    dst: /lib/systemd/system/warren.service
    file_info: {mode: 0o644}
  - src: cmd/warren/packaging/warren.conf
    dst: /etc/warren/warren.conf
    type: config
    file_info: {mode: 0o644}

scripts:
  postinstall: cmd/warren/packaging/deb/postinst
  preremove: cmd/warren/packaging/deb/prerm
  postremove: cmd/warren/packaging/deb/postrm
