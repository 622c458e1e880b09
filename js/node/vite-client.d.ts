// A pattern can have only one `*`, so an import with options is typed when `impostor` comes last in its query.

declare module '*?impostor' {
  const url: string;
  export default url;
}

declare module '*&impostor' {
  const url: string;
  export default url;
}
