FROM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The image holds what the npm package holds, so package.json's "files" is the only list.
RUN npm pack \
  && tar -xzf siskin-*.tgz \
  && npm prune --omit=dev --ignore-scripts \
  && mv node_modules package/ \
  && chmod -R a+rX package \
  && chmod a+x package/dist/cli.js

FROM node:24-slim
ENV NODE_ENV=production
COPY --from=build /build/package /opt/siskin
RUN ln -s /opt/siskin/dist/cli.js /usr/local/bin/siskin \
  && install -d -o 1000 -g 1000 /var/lib/siskin
# The store's default place. Nothing else outside /tmp is written to.
WORKDIR /var/lib/siskin
# A number, because Kubernetes cannot check runAsNonRoot against a name.
USER 1000:1000
EXPOSE 8787 8788
ENTRYPOINT ["siskin"]
CMD ["serve"]
