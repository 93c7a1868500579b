# Installing, the static program and the Debian package.
.PHONY: install uninstall static deb

ROOT = $(DESTDIR)$(PREFIX)
LIB_ROOT = $(DESTDIR)$(LIBDIR)
installed_page = $(ROOT)/share/man/man$(call section,$1)/$(notdir $1)
LIB_FILE := liblineprobe.so.$(VERSION)
STATIC_LIBS = $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES)) -liberty -lm $(MISSING_FROM_ELFUTILS)
MISSING_FROM_ELFUTILS = $(if $(filter 0.192,$(shell $(PKG_CONFIG) --modversion libelf)),$(foreach name, \
	tsearch tfind tdelete search_tree_init search_tree_fini,$(ALIAS)))
ALIAS = -Wl,--undefined=lp_eu_$(name),--defsym=eu_$(name)=lp_eu_$(name)

install: all man ## install under PREFIX (/usr/local), inside DESTDIR if given
	install -D -m 755 -t "$(ROOT)/bin" $(BUILD)/lineprobe
	install -D -m 644 -t "$(ROOT)/include/lineprobe" include/lineprobe/*.h
	install -D -m 644 -t "$(LIB_ROOT)" $(BUILD)/liblineprobe.a
	install -m 644 $(BUILD)/liblineprobe.so "$(LIB_ROOT)/$(LIB_FILE)"
	ln -sf $(LIB_FILE) "$(LIB_ROOT)/$(SONAME)"
	ln -sf $(SONAME) "$(LIB_ROOT)/liblineprobe.so"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(STATIC_LIBS)|' \
		cli/package/lineprobe.pc.in | install -D -m 644 /dev/stdin "$(LIB_ROOT)/pkgconfig/lineprobe.pc"
	$(foreach page,$(MAN_PAGES),install -D -m 644 $(page) "$(call installed_page,$(page))" &&) true
	find Documentation -type f -printf '%P\n' | \
		xargs -I PAGE install -D -m 644 Documentation/PAGE "$(ROOT)/share/doc/lineprobe/PAGE"
	install -D -m 644 -t "$(ROOT)/share/lineprobe/editors" cli/editors/*.*
	install -D -m 644 -t "$(ROOT)/share/lineprobe/editors/vscode" cli/editors/vscode/*.json
	install -m 755 -t "$(ROOT)/share/lineprobe/editors/vscode" cli/editors/vscode/*.sh
	install -m 644 LICENSE "$(ROOT)/share/doc/lineprobe/copyright"
	install -D -m 644 cli/completion/lineprobe.bash "$(ROOT)/share/bash-completion/completions/lineprobe"
	install -D -m 644 cli/completion/lineprobe.zsh "$(ROOT)/share/zsh/site-functions/_lineprobe"
	$(if $(DESTDIR)$(SUDO),,ldconfig)

uninstall: ## remove what `make install` installed
	rm -f "$(ROOT)/bin/lineprobe" "$(LIB_ROOT)/pkgconfig/lineprobe.pc" \
		$(foreach file,liblineprobe.a liblineprobe.so $(SONAME) $(LIB_FILE),"$(LIB_ROOT)/$(file)") \
		$(foreach page,$(MAN_PAGES),"$(call installed_page,$(page))") \
		"$(ROOT)/share/bash-completion/completions/lineprobe" "$(ROOT)/share/zsh/site-functions/_lineprobe"
	rm -rf "$(ROOT)/include/lineprobe" "$(ROOT)/share/doc/lineprobe" "$(ROOT)/share/lineprobe"

static: $(BUILD)/static/lineprobe ## build one file that needs no library, in build/static/; ARCH=arm64 or amd64

# The linker warns that looking up users needs the same C library at run time, which static.c sees to.
$(BUILD)/static/lineprobe: $(call objects,$(CLI_SOURCES) cli/package/static.c) $(BUILD)/liblineprobe.a
	@mkdir -p $(@D)
	$(CC) -static-pie $(LP_LDFLAGS) -Wl,--wrap=dlopen,--strip-debug $^ $(STATIC_LIBS) $(CLI_LIBS) -o $@ >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }

STAGE := $(BUILD)/deb/debian/lineprobe

deb: all man ## build a Debian package in build/; ARCH=arm64 or amd64
	rm -rf $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(abspath $(STAGE)) PREFIX=/usr LIBDIR=/usr/lib
	$(STRIP) --strip-debug $(STAGE)/usr/bin/lineprobe $(STAGE)/usr/lib/liblineprobe.a $(STAGE)/usr/lib/$(LIB_FILE)
	gzip -9n $(STAGE)/usr/share/man/man?/*
	mv $(STAGE)/usr/share/zsh/site-functions $(STAGE)/usr/share/zsh/vendor-completions
	install -d -m 755 $(STAGE)/DEBIAN
	echo 'activate-noawait ldconfig' >$(STAGE)/DEBIAN/triggers
	touch $(BUILD)/deb/debian/control
	depends=$$(cd $(BUILD)/deb && DEB_HOST_ARCH=$(TARGET_ARCH) $(if $(TRIPLET),DEB_HOST_GNU_TYPE=$(TRIPLET)) \
		dpkg-shlibdeps $(CROSS_SHLIBDEPS) -O debian/lineprobe/usr/bin/lineprobe) && \
		sed -e "s/@VERSION@/$(VERSION)/; s/@ARCH@/$(TARGET_ARCH)/; s/@DEPENDS@/$${depends#*=}/" \
		cli/package/control.in >$(STAGE)/DEBIAN/control
	dpkg-deb --root-owner-group --build $(STAGE) $(BUILD)
